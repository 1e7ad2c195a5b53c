"""Supervised learning as optimization."""
