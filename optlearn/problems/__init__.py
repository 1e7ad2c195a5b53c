"""Benchmark problems."""

from optlearn.core.registry import PROBLEMS

PROBLEMS.offer(__name__, cec17="cec17.problem:cec17", protein="protein.problem:protein")
