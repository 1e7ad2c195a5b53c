# The same choice as in surrogate.yaml, on the six design problems. It needs the extra `rivals`.
problems:
  - engineering
optimizers:
  - surrogate
  - {name: optuna, algorithm: TPE, label: TPE}
  - cmaes
  - random
  - {name: scipy, method: COBYQA, restarts: true, label: COBYQA}
stop: {budget: 200}
runs: 15
