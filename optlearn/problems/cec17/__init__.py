"""The CEC 2017 bound-constrained suite, as the organisers' C code computes it."""
