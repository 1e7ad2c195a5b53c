# Not in the paper: the strategies of its Table 4 with 100 candidates each, enough to learn from.
# Each candidate gets up to 6,000 evaluations.
problems:
  - {name: cec17, function: [5, 7, 10], dim: 30}
optimizers:
  - {name: nas, strategy: mac, candidates: 100, screening: 0.75, label: MAC}
  - {name: nas, strategy: random, candidates: 100, screening: 0.75, label: RS}
  - {name: nas, strategy: rl, candidates: 100, screening: 0.75, label: RL}
  - {name: nas, strategy: pnas, candidates: 100, screening: 0.75, label: PNAS}
stop: {budget: 800000}
gradient_cost: 0
runs: 15
