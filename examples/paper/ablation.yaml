plugins: [new_de.py]
problems: [{name: cec22, dim: 10}]
optimizers:
  - {name: new_de, label: NewDE}
  - {name: new_de, dither: false, label: No dither}
  - {name: new_de, shrink: false, label: No shrinking}
  - {name: new_de, dither: false, shrink: false, label: Neither}
runs: 30
report: {style: journal, figures: false}
