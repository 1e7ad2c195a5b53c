"""`optlearn fold`: the lowest conformation of each chain."""
