"""Whether a stored value still holds: what it rests on, and whether any of that has changed."""
