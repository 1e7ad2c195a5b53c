# The four functions on which our L-SRTDE's mean differs from its authors', beside a second port.
# It needs the extra `rivals`.
problems:
  - {name: cec17, function: [11, 15, 16, 17], dim: 30}
optimizers:
  - lsrtde
  - {name: lsrtde, sequential: false, label: In batches}
  - {name: minion, algorithm: LSRTDE, label: Minion's}
seed: 1
runs: 25
