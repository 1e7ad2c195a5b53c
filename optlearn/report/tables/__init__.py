"""Each module offers `tables(selection)`: those of its tables that the runs allow."""
