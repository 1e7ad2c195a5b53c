"""Plumbing that knows nothing of optimisation."""
