"""All machine-level code: numba with its cache, and what has to be spelt in LLVM."""
