# Tables 6 (D = 50) and 7 (D = 100) of Rakhshani et al. 2021: what was found at D = 30,
# carried to a higher dimension. The source's evaluations are reported apart, as `source_cost`.
source: cec17_nas.yaml
plugins: [box_centre.py]
problems:
  - {name: cec17, function: [1, 3, 4, 5, 6, 7, 8, 9, 10], dim: [50, 100]}
optimizers:
  - nas1  # the best network, with its body frozen and a new head
  - nas2  # its architecture, from fresh weights
  - jso
  - jso2  # starts from the best network's 30 coordinates
  - jso3  # keeps them frozen
  # Not in the paper: the old head's columns are kept. The optimum's first 30 coordinates are the
  # same at every dimension, and it is the head that knows them.
  - {name: nas1, head: extend}
  # The controls, which the paper lacks.
  - {name: nas1, body: untrained}
  - {name: nas2, schedule: nas1}
  - centre
baseline: NAS-1
stop: {budget: 1000}  # inferred: the text gives this cutoff for Tables 8 and 9
gradient_cost: 0
runs: 15              # inferred: as in Table 4
