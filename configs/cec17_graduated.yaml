# Smoothing with no network, on two unimodal functions and the two Rastrigin functions.
problems:
  - {name: cec17, function: [1, 3, 5, 8], dim: 30}
  - {name: cec17, function: [5, 8], dim: 100}
optimizers: [graduated]
stop: {budget_per_dim: 10000, gap: 1e-8}
gradient_cost: 1
runs: 15
