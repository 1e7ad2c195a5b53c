"""Methods for binary variables."""
