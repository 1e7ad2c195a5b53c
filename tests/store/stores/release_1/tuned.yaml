# Run at commit 1c80157. Every release must open its store: never rewrite either.
datasets: [iris]
models: [{name: mlp, hidden: {tune: [2, 4]}}, tree]
tuning: {iterations: 1, population: 2}
optimizers: [lbfgs]
stop: {iterations: 10}
runs: 2
