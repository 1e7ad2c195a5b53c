"""A plug-in for cec17_transfer.yaml: the control that a method must beat to have done anything."""

import optlearn


@optlearn.register_optimizer("centre")
class Centre:
    """Evaluates the centre of the box, and ends."""

    def minimize(self, objective, rng):
        objective.value(objective.bounds.mean(axis=1))
