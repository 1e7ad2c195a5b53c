# Each suite brings its own budget.
plugins: [new_de.py]
problems:
  - {name: cec17, dim: 10}
  - {name: cec22, dim: 10}
optimizers:
  - {name: new_de, label: NewDE}
  - lsrtde
  - rdex
  - nlshade_lbc
  # The winner of CEC 2022, as published. For files that you were sent, use `imported`.
  - {name: published, algorithm: EA4eig}
runs: 30
report: {style: journal, functions: [4, 5, 10]}
