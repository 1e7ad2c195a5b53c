# Run at commit 1c80157. Every release must open its store: never rewrite either.
source: search.yaml
problems: [{name: cec17, function: 5, dim: 30}]
optimizers: [jso2, jso, {name: nas1, head: extend}]
stop: {budget: 100}
gradient_cost: 0
