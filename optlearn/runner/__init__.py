"""From an experiment file to records in a store."""
