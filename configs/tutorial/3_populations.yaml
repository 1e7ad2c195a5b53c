# Thesis chapter 3: methods that need no gradient, among the many dips of Rastrigin's function.
problems:
  - {name: classic, function: rastrigin, dim: 2, shift: true}
optimizers:
  - {name: ga, population: 30, label: Genetic algorithm}
  - {name: pbil, population: 30, label: PBIL}
  - {name: gsa, population: 30, label: Gravitational search}
  - {name: pso, population: 30, label: Particle swarm}
  - {name: de, population: 30, label: Differential evolution}
  - {name: cmaes, population: 30, label: CMA-ES}
stop: {budget: 1800}
runs: 5
record: true
