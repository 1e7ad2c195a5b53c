"""Checksums of the user's code: of all that can affect a registered name, and of little else."""
