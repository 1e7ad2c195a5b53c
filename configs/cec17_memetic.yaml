# Our two optimizers that use gradients, against jSO on all 29 functions of CEC 2017 at D = 30.
problems:
  - {name: cec17, dim: 30}
optimizers: [memetic, untangle, jso]
stop: {budget_per_dim: 10000, gap: 1e-8}
gradient_cost: 1    # a gradient costs one more evaluation; jSO uses none
runs: 15
