# The experiment behind the store beside it. Every release must open that store: never rewrite it.
problems:
  - {name: cec17, function: 5, dim: 10}
  - {name: protein, sequence: ABBAB}
datasets: [iris]
models: [linear]
errors: [mse]
optimizers: [lbfgs, jso, {name: nas, strategy: fixed, genotype: "conv @8"}]
stop: {budget: 200}
runs: 2
