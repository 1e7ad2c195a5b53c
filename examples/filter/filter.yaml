# Standard parts that pass up to 1 MHz, and let as little as possible through at 3 MHz.
problems:
  - name: command
    templates: [filter.cir]
    run: [ngspice, -b, "{dir}/filter.cir"]
    outputs:
      loss: 'loss\s*=\s*(\S+)'
      leak: 'leak\s*=\s*(\S+)'
    variables:
      C1: {series: E12, low: 1e-9, high: 1e-8}
      L1: {series: E12, low: 1e-6, high: 22e-6}
      C2: {series: E12, low: 1e-9, high: 1e-8}
    objective: leak
    constraints: {loss: {max: 0.5}}
optimizers: [surrogate]
stop: {budget: 60}
