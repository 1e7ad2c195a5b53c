problems:
  - name: command
    run: [python, beam.py, "{width}", "{ribs}", "{thickness}", "{alloy}"]
    variables:
      width: {low: 0.05, high: 0.5}
      ribs: {low: 2, high: 12, type: integer}
      thickness: {low: 1e-3, high: 2e-2, scale: log}
      alloy: {choices: [steel, aluminium]}
    objectives: {mass: min, sag: min}
    constraints: {stress: {max: 250}, mass: {max: 100}}
    timeout: 60
    parallel: 4
stop: {budget: 300}
