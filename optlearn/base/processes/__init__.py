"""Other processes, which end when they are told to, and when ours does."""
