plugins: [my_optimizer.py]
problems:
  - {name: cec17, function: [1, 5, 10], dim: 10}
optimizers:
  - jso
  - {name: myde, p: [0.1, 0.9]}
baseline: jSO
stop: {budget_per_dim: 10000}
runs: 10
