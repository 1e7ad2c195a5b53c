"""The 24 constrained problems of CEC 2006 (Liang, Runarsson, Mezura-Montes and others)."""
