# Thesis chapter 4: a model's weights are the variables. A line cannot learn XOR, and the others can.
datasets: [xor]
models: [linear, {name: mlp, hidden: 4}, {name: rbf, clusters: 4}]
errors: [mse]
optimizers: [bfgs]
stop: {budget: 1000}
record: true
