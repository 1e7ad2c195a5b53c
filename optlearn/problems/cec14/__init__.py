"""The CEC 2014 bound-constrained suite, as the organisers' C code computes it."""
