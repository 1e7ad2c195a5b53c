"""A user's program as a problem."""
