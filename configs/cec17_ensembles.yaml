# Tables 8 (D = 50) and 9 (D = 100) of Rakhshani et al. 2021: ensembles of the 15 networks
# that were found for each function at D = 30.
source: cec17_nas.yaml
problems:
  - {name: cec17, function: [1, 3, 4, 5, 6, 7, 8, 9, 10], dim: [50, 100]}
optimizers:
  - bagging
  - stacking
  # A step of Hybrid evaluates every member's point. Inferred: 1,000 evaluations a member.
  - {name: hybrid, stop: {budget: 15000}}
stop: {budget: 1000}
gradient_cost: 0
runs: 15  # inferred: as in Table 4
