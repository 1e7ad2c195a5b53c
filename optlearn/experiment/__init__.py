"""From an experiment file to planned runs. It starts nothing."""

# Each offers its built-in names to the registries.
import optlearn.experiment.rivals
import optlearn.learning
import optlearn.nas
import optlearn.optimizers
import optlearn.problems  # noqa: F401
