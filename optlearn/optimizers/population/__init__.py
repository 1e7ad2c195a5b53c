"""Derivative-free methods, which evaluate a population in one call."""
