"""Reading and checking an experiment file."""
