# The memetic optimizer against jSO on all 29 functions of CEC 2017 at D = 30.
# jSO's rows follow the competition's protocol, so they compare with its authors' results.
# For a shorter run: --set runs=25
problems:
  - {name: cec17, dim: 30}
optimizers: [jso, memetic]
stop: {budget_per_dim: 10000, gap: 1e-8}
gradient_cost: 1    # a gradient costs memetic one more evaluation; jSO uses none
runs: 51
