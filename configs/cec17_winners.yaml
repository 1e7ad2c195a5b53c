# The winners of CEC 2024 and 2025 and our own optimizer, under those competitions' rules:
# CEC 2017 at D = 30, 25 runs, and values only.
problems:
  - {name: cec17, dim: 30}
optimizers:
  - {name: untangle, gradient: false, label: untangle}
  - lsrtde
  - rdex
stop: {budget_per_dim: 10000, gap: 1e-8}    # the competition counts a smaller error as 0
runs: 25
