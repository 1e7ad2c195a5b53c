"""What happens in a worker: a run becomes a record."""
