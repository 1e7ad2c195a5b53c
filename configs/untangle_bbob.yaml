# untangle on a suite that is not built like CEC's. Each instance is one run.
problems:
  - {name: bbob, dim: [5, 20], instance: [1, 2, 3, 4, 5, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80]}
optimizers:
  - untangle
  - {name: cmaes, restarts: bipop}
  - lsrtde
stop: {budget_per_dim: 10000, gap: 1e-8}
