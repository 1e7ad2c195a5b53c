# For `optlearn tune`: plain DE from ranges whose midpoint is a poor choice.
problems: [{name: cec17, function: [5, 10], dim: 10}]
optimizers:
  - {name: de, f: {tune: [0.1, 2]}, cr: {tune: [0, 1]}, population: {tune: [10, 200]}}
stop: {budget: 10000}
tuning: {max_runs: 1000}
