"""Textbook test functions, with gradients."""
