# What the search, the network and the gradients each add to the method of Rakhshani et al. (2021).
# A gradient is free (as in the paper), costs one evaluation, or costs D (as forward differences).
problems:
  - {name: cec17, function: [1, 3, 4, 5, 6, 7, 8, 9, 10], dim: 30}
optimizers:
  - {name: nas, strategy: mac, gradient_cost: [0, 1, dim]}      # the paper's method
  - {name: nas, strategy: fixed, gradient_cost: [0, 1, dim]}    # one cell: no search
  - {name: graduated, gradient_cost: [0, 1, dim]}               # smoothing: no network
  - {name: lbfgs, restarts: true, gradient_cost: [0, 1, dim]}   # gradients: no smoothing
  - jso                                                         # no gradients
stop: {budget_per_dim: 10000, gap: 1e-8}
runs: 15
