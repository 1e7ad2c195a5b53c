# Problems with constraints, each by its suite's rules: 25 runs of 500,000 evaluations on
# CEC 2006, and of 100,000 on the six design problems.
problems: [cec06, engineering]
optimizers: [epsilon_de]
