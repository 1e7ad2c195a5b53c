"""Other libraries' optimizers. Each is imported only when an experiment names it."""
