"""Compare optimizers and publish the tables."""
