"""Architecture search for networks that solve a problem."""
