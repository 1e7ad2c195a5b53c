"""What the problems that machine code evaluates have in common."""
