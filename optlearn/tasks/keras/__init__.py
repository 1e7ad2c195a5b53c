"""The best networks of a search, as Keras models."""
