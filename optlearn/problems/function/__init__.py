"""A user's Python function as a problem."""
