# Thesis chapter 2: methods that follow the gradient, in Rosenbrock's curved valley.
problems:
  - {name: classic, function: rosenbrock, dim: 2, start: [-2, -3]}
optimizers:
  - {name: steepest_descent, line_search: fixed, step: 0.0002, label: Short fixed step}
  - {name: steepest_descent, line_search: fixed, step: 0.002, label: Long fixed step}
  - {name: steepest_descent, line_search: decreasing, step: 0.0005, label: Decreasing step}
  - {name: steepest_descent, label: Steepest descent}
  - {name: bfgs, label: BFGS}
  - {name: trust_region, label: Trust region}
stop: {budget: 2000, gap: 1e-10}
runs: 1
record: true
