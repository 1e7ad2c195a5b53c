"""Experiments that are done by hand, or by another process."""
