"""Six small design problems that papers on constrained optimization share."""
