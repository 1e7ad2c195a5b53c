"""Figures, as PDF and PNG. Importing this package loads matplotlib."""
