"""Least squares: a fit that sees the residuals, and the errors of its parameters."""
