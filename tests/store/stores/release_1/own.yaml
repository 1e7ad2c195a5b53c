# Run at commit 1c80157. Every release must open its store: never rewrite either.
plugins: [shapes.py, plugin.py]
problems: [bbob, {name: cec17, function: [1, 5], dim: 10}]
optimizers: [de, random, lshade]
stop: {budget: 200}
runs: 5
