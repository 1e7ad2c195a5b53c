# Architecture search at D = 30, as `optlearn nas --problem cec17 --dim 30` runs it
# (Rakhshani et al. 2021, section 3.2 and Fig. 6). The transfer and ensemble configs start from
# these networks.
problems:
  - {name: cec17, function: [1, 3, 4, 5, 6, 7, 8, 9, 10], dim: 30}
optimizers:
  - {name: nas, strategy: mac}
stop: {budget_per_dim: 10000}  # inferred: the competition's budget
gradient_cost: 0               # as in the paper, a gradient comes free with its value
runs: 15
