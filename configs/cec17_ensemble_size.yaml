# Fig. 8 of Rakhshani et al. 2021: the error of Bagging and Stacking against the number of members.
# Each run draws its own members from the source's 15 networks.
# The text names neither the figure's functions, its dimension nor its sizes: these are our choice.
source: cec17_nas.yaml
problems:
  - {name: cec17, function: [1, 5, 7, 10], dim: 50}
optimizers:
  - {name: [bagging, stacking], members: [1, 2, 4, 8, 15]}
stop: {budget: 1000}
gradient_cost: 0
runs: 15
