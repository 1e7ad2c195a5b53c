# Not in the paper: the strategies of its Table 4 with ten times the budget, so that each
# sees enough candidates to learn from.
problems:
  - {name: cec17, function: [5, 7, 10], dim: 30}
optimizers:
  - {name: nas, strategy: mac, label: MAC}
  - {name: nas, strategy: random, label: RS}
  - {name: nas, strategy: rl, label: RL}
  - {name: nas, strategy: pnas, label: PNAS}
stop: {budget_per_dim: 100000}
gradient_cost: 0
runs: 8
