# The full protocol of the CEC 2017 competition: 29 functions, four dimensions, 51 runs each.
# `optlearn export results/cec17_competition --format cec` writes the organisers' files.
# It is long, mostly at D = 100. For one dimension: --set problems.cec17.dim=30
problems:
  - {name: cec17, dim: [10, 30, 50, 100]}
optimizers: [jso, lshade]
stop: {budget_per_dim: 10000, gap: 1e-8}    # the competition counts a smaller error as 0
runs: 51
