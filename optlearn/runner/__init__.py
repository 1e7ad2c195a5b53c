"""From an experiment file to stored runs."""

import optlearn.learning
import optlearn.nas
import optlearn.optimizers
import optlearn.problems
import optlearn.runner.imported  # noqa: F401  (each of these registers its built-in names)
