# Table 4 and Fig. 5 of Rakhshani et al. 2021: the four search strategies at D = 30.
# The budget covers the whole search. It buys few candidates (see the column `candidates`),
# so cec17_strategies_long.yaml repeats the comparison with more.
problems:
  - {name: cec17, function: [1, 3, 4, 5, 6, 7, 8, 9, 10], dim: 30}
optimizers:
  - {name: nas, strategy: mac, label: MAC}
  - {name: nas, strategy: random, label: RS}
  - {name: nas, strategy: rl, label: RL}
  - {name: nas, strategy: pnas, label: PNAS}
  # Not in the paper: one network and no search, the control for what a search adds.
  - {name: nas, strategy: fixed, label: Fixed}
stop: {budget_per_dim: 10000}  # inferred: the competition's budget
gradient_cost: 0               # as in the paper, a gradient comes free with its value
runs: 15
