# Table 5 of Rakhshani et al. 2021: architecture search against jSO.
# The table has D = 50 and 100, and the text also compares them at D = 30.
problems:
  - {name: cec17, function: [1, 3, 4, 5, 6, 7, 8, 9, 10], dim: [30, 50, 100]}
optimizers:
  - {name: nas, strategy: mac, label: NAS}
  - jso
stop: {budget_per_dim: 10000}  # inferred: the competition's budget
gradient_cost: 0               # as in the paper: NAS gets its gradients free, and jSO uses none
runs: 15
