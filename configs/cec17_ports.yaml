# Our RDEx against the port in minionpy, as its authors have published no runs.
# It needs the extra `rivals`.
problems:
  - {name: cec17, dim: 30}
optimizers:
  - rdex
  - {name: minion, algorithm: RDEX, label: Minion's RDEx}
stop: {budget_per_dim: 10000, gap: 1e-8}
runs: 15
