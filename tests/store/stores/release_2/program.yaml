problems: [{name: command, run: [sh, sim.sh, "{n}"], variables: {n: {low: 1, high: 99, type: integer}}}]
optimizers: [random]
stop: {budget: 8}
report: {figures: false}
