# For `optlearn audit`, which brings its own problems.
plugins: [biased.py]
optimizers: [shrinker, one_by_one, lsrtde, cmaes]
