"""Making the runs that a store lacks."""
