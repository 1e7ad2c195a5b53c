problems:
  - name: manual
    known: lab.csv
    variables:
      temp: {low: 20, high: 100, step: 1}
      hours: {low: 0.5, high: 12, step: 0.5}
      catalyst: {values: [0.2, 0.5, 1, 2, 5]}
      solvent: {choices: [water, ethanol, toluene]}
    objective: yield
    maximize: true
    constraints: {impurity: {max: 8}}
    noisy: true
