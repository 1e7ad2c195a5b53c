"""`surrogate`: a model of a costly problem chooses where to evaluate it next."""
