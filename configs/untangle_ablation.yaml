# What each part of untangle adds, with values only. Each fresh instance is one run.
problems:
  - name: cec17
    dim: 30
    instance: [101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115]
optimizers:
  - {name: untangle, gradient: false, label: untangle}
  - {name: untangle, gradient: false, groups: false, label: no groups}
  - {name: untangle, gradient: false, axes: false, label: no scans}
  - {name: untangle, gradient: false, evolution: false, label: no evolution}
  - {name: untangle, gradient: false, cmaes: false, label: no CMA-ES}
stop: {budget_per_dim: 10000, gap: 1e-8}
