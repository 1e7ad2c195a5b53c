# untangle against L-SRTDE at two dimensions for which it was not designed, with values only.
problems:
  - {name: cec17, dim: [10, 50]}
optimizers:
  - {name: untangle, gradient: false, label: untangle}
  - lsrtde
stop: {budget_per_dim: 10000, gap: 1e-8}
runs: 15
