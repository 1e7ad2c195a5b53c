# The thesis's optimizer comparison (Lovinger 2018, Tables 5.2 and B.1): 212 training problems
# times 16 optimizers, 3,392 runs. It writes the tables optimizer_summary and optimizer_details.
#
#   optlearn run configs/optimizer_compare.yaml
#   optlearn run configs/optimizer_compare.yaml --set datasets=iris --name iris    # a small part

datasets: [and, xor, iris, cancer, haberman, yeast, california]

# A list is an axis of the grid, so these are 11 models.
models:
  - linear
  - logistic
  - {name: mlp, hidden: [2, 4, 8], softmax: [false, true]}
  - {name: rbf, clusters: 2, min_cluster: 1, label: RBF(2)}
  - {name: rbf, clusters: 4, min_cluster: 1, label: RBF(4)}
  - {name: rbf, clusters: 8, min_cluster: 1, label: RBF(8)}

# California is a regression set: what suits only classes, such as hinge loss, is left out for it.
errors: [mse, mae, hinge]

optimizers:
  # SD(B(I)), BFGS(B(I)) and L-BFGS(B(I))
  - {name: [steepest_descent, bfgs, lbfgs], line_search: backtracking, initial_step: increment}
  # SD(W(I)) to L-BFGS(W(Q))
  - {name: [steepest_descent, bfgs, lbfgs], line_search: wolfe, initial_step: [increment, first_order, quadratic]}
  # Derivative-free, each with 100 points drawn from [-50, 50]
  - ga
  - pbil
  - gsa
  - random

# The first limit reached ends a run. Patience counts iterations without a better value.
stop: {gradient_norm: 4e-4, iterations: 10000, patience: 200}

# The thesis ran each cell once. With more runs, each has new starting weights.
runs: 1
seed: 0
