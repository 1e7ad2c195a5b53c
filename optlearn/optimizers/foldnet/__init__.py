"""Folding a chain from the proposals of a network that was trained on other chains."""
