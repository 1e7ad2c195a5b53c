"""Finished runs, as reports and exports read them: stored, imported or merged."""

from optlearn.store.results.interface import Results
from optlearn.store.results.stored import StoredResults, open_results

__all__ = ["Results", "StoredResults", "open_results"]
