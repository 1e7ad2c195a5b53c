# `optlearn tune` draws fresh instances of these functions, and never the official ones.
plugins: [new_de.py]
problems: [{name: cec22, dim: 10}]
optimizers:
  - {name: new_de, population: {tune: [30, 300]}, f: {tune: [0.2, 1]}, cr: {tune: [0, 1]}}
tuning: {max_runs: 400}
