# Our builds of three winners and our own optimizer on CEC 2022, by its rules: 30 runs at
# D = 10 and 20. The report sets them beside the competition's 13 published entries.
problems:
  - {name: cec22, dim: [10, 20]}
optimizers:
  - {name: untangle, gradient: false, label: untangle}
  - jso
  - lsrtde
  - nlshade_lbc
