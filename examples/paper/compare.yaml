# Each suite brings its own budget. The Makefile adds `tuned: results/tune`.
plugins: [new_de.py]
problems:
  - {name: cec17, dim: 10}
  - {name: cec22, dim: 10}
optimizers:
  - {name: new_de, label: NewDE}
  - lsrtde
  - rdex
  - nlshade_lbc
  - jso
  - lshade
  - {name: de, label: DE}
  # The winner of CEC 2017: the results that its authors sent in, to three digits as in a paper.
  - {name: imported, label: EBOwithCMAR, table: ebowithcmar.csv, problem: cec17, dim: 10, budget: 1e5}
  # The winner of CEC 2022, whose results come with optlearn.
  - {name: published, algorithm: EA4eig}
runs: 30
report: {style: journal, functions: [4, 5, 10]}
