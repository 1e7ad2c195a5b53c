"""Figures, as PDF and PNG. Each maker offers `charts(selection)`, and `gallery` lists them."""
