"""Rivals whose results were made elsewhere. They are entries of `optimizers` that never run."""

from optlearn.core.registry import OPTIMIZERS

OPTIMIZERS.offer(__name__, imported="entries:Imported", published="entries:Published")
