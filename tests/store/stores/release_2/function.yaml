plugins: [plugin.py]
problems: [paid]
optimizers: [random]
stop: {budget: 8}
report: {figures: false}
