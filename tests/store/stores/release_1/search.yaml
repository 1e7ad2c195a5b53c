# Run at commit 1c80157. Every release must open its store: never rewrite either.
problems: [{name: cec17, function: 5, dim: 10}]
optimizers: [{name: nas, strategy: random}]
stop: {budget: 200}
gradient_cost: 0
