"""An experiment's folder: runs.sqlite, and the results that are read from it."""
