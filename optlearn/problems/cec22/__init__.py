"""The CEC 2022 bound-constrained suite, as the organisers' C code computes it."""
