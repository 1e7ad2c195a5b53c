"""`bayesian`: Gaussian processes choose the designs of a noisy, costly problem."""
