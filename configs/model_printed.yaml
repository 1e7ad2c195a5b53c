# The regression rows of the thesis's Table 5.3 without a search. Their one hyperparameter is the
# error, so both are run. It printed hinge loss for LinReg on Iris, Cancer and HM, and MSE for the rest.
# For a printed network, give its settings, as in --set datasets=iris --set
# "models={name: mlp, hidden: 32, softmax: auto}".
datasets: [iris, cancer, haberman, yeast, california]
models: [linear, logistic]
errors: [mse, hinge]
optimizers: [auto]
# On a data set, gap is the training error to stop at.
stop: {gradient_norm: 1e-10, gap: 0.002, patience: 20, iterations: 1000}
runs: 5
