# What to choose when only 200 evaluations can be paid for. It needs the extra `rivals`.
problems:
  - {name: bbob, dim: 5, instance: [1, 2, 3, 4, 5, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80]}
optimizers:
  - surrogate
  - {name: optuna, algorithm: TPE, label: TPE}
  - cmaes
  - random
  - {name: scipy, method: COBYQA, restarts: true, label: COBYQA}
stop: {budget: 200}
