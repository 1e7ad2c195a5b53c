"""`untangle`: find how a function separates, and solve each piece with what suits it."""
