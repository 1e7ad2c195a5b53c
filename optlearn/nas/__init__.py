"""Architecture search for networks that solve a problem."""

from optlearn.core.registry import OPTIMIZERS

OPTIMIZERS.offer(__name__, nas="search:NAS")
