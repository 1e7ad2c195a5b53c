# A model of your own beside a built-in one: optlearn run examples/custom_model.yaml
plugins: [custom_model.py]
datasets: [xor, iris, california]
models: [linear, interaction]
errors: [mse]
optimizers: [bfgs]
