# Fig. 9 of Rakhshani et al. 2021: SGDE on six unseen chains, alone and with a first population
# from an ensemble of the best network for each of the ten chains of Table 10.
# The ids 1T2Y, 1K48, 1N1U and 1PT4 are inferred; the chains themselves are the paper's.
source: protein.yaml
problems:
  - {name: protein, sequence: [1T2Y, 2KPA, 1ARE, 1K48, 1N1U, 1PT4], space: 2d}
optimizers:
  - sgde
  # Retraining is paid from the same budget: 100 evaluations, or 1,000 for Hybrid's ten members.
  - {name: seeded, optimizer: sgde, ensemble: [bagging, stacking, hybrid]}
stop: {budget: 2000}  # our choice, like the retraining's length: the paper's are not known to us
gradient_cost: 0
runs: 30
