# Thesis chapter 5 in small: optimizers compared on one model, which overfits if they do well.
datasets: [haberman]
models: [{name: mlp, hidden: 16}]
errors: [mse]
optimizers: [steepest_descent, bfgs, lbfgs]
stop: {budget: 2000}
runs: 5
record: true
