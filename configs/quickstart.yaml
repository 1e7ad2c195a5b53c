# A corner of the thesis's optimizer comparison, done in seconds. optimizer_compare.yaml is the whole.
datasets: [xor, iris, cancer]
models:
  - logistic
  - {name: mlp, hidden: 4}
errors: [mse]
optimizers:
  - {name: [steepest_descent, bfgs, lbfgs], line_search: wolfe, initial_step: quadratic}
  - pbil
  - random
stop: {gradient_norm: 4e-4, iterations: 300, patience: 50}
runs: 5
seed: 0
