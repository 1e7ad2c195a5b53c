"""Suites with several objectives."""
