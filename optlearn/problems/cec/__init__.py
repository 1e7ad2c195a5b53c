"""What the bound-constrained CEC suites share. A suite's own folder has only tables and data."""
