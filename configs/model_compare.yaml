# The thesis's Tables 5.3 and 5.1: each model, with hyperparameters tuned by PBIL (section 5.3.1).
# USPS downloads in a 9,298-image version, and PIE is skipped, unless you give your own copies:
#   optlearn run configs/model_compare.yaml --set datasets.usps.path=FILE --set datasets.pie.path=FILE
datasets: [iris, cancer, haberman, yeast, california, usps, pie]
models:
  - linear
  - logistic
  - {name: mlp, label: MLP, hidden: {tune: [1, 128]}, softmax: auto}
  # The variance is spread x 4 sqrt(attributes).
  - {name: rbf, label: RBF, clusters: {tune: [1, 128]}, spread: {tune: [0.01, 4]}, min_cluster: 1}
  # The thesis describes trees in section 4.6, but leaves them out of its table.
  - {name: tree, label: Tree, depth: {tune: [1, 32]}, min_leaf: {tune: [1, 8]}}
errors: {tune: [mse, hinge]}
optimizers: [auto]
tuning: {iterations: 10, population: 10}
# On a data set, gap is the training error to stop at.
stop: {gradient_norm: 1e-10, gap: 0.002, patience: 20, iterations: 1000}
