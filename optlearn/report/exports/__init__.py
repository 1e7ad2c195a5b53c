"""Each module offers `write(results, output)`, for one format of `optlearn export`."""
