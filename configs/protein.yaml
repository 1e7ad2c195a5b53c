# Table 10 of Rakhshani et al. 2021: ten chains in the two-dimensional AB off-lattice model.
# The ids 1DSQ, 1SP7 and 1FYG are inferred; the chains themselves are the paper's.
problems:
  - name: protein
    sequence: [1BXP, 1CB3, 1BXL, 1EDP, 2ZNF, 1EDN, 1DSQ, 1SP7, 2H3S, 1FYG]
    space: 2d
optimizers:
  - ifabc
  - lshade
  - sgde  # a reconstruction from its published outline
  - {name: nas, strategy: mac, label: NAS}  # with inheritance, which is our addition
  - {name: nas, strategy: mac, inherit: false, label: NAS without inheritance}
  # Not in the paper: two methods that get the same gradients, and have no network.
  - {name: adam, restarts: true, label: Restarted Adam}
  - {name: basin_hopping, label: Basin hopping}
baseline: NAS
stop: {budget: 100000}  # our choice: the paper's budget is not known to us
gradient_cost: 0        # as in the paper: gradients are free. The first three use none
runs: 30
