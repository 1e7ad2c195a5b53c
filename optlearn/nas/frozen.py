"""Models of frozen networks with new heads (Fig. 7), and their training at batch size 1."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import refuse_large_state
from optlearn.core.objective import Objective
from optlearn.core.source import SourceRun
from optlearn.nas.engines import EngineName, choose_engine
from optlearn.nas.engines.native_adam import Dense
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.plan import glorot, stored_plan
from optlearn.nas.training import PERIODIC_SPREAD, OutputMap, draw_inputs, draw_place

Head = Literal["new", "extend"]
# An untrained body is the control for whether the source taught it anything.
Body = Literal["trained", "untrained"]

# How far the first step moves a coordinate, in a box 200 wide. It falls to 0 in a straight line.
STRIDE = 8.0
# Heads cycle through this many of a network's inputs, whose features are kept in memory.
_INPUTS = 1000


def _outputs_of(run: SourceRun) -> int:
    """A point is longer than its network's output if some variables were fixed."""
    return len(run.artifacts.get("output_map", [run.point])[0])


class Member:
    """A source run's network. Its body runs once for each input; only the head learns."""

    def __init__(
        self,
        run: SourceRun,
        dim: int,
        head: Head,
        body: Body,
        engine: type[PointNetwork],
        rng: np.random.Generator,
    ) -> None:
        plan = stored_plan(run.artifacts, _outputs_of(run))
        weights = (
            np.asarray(run.artifacts["weights"]) if body == "trained" else plan.draw_weights(rng)
        )
        inputs = draw_inputs(int(run.artifacts["input_seed"]), _INPUTS)
        self.body = engine(plan, weights, inputs)
        matrix, biases = glorot(rng, (plan.features, dim)), np.zeros(dim)
        if head == "extend":
            old_matrix, old_biases = plan.split_head(weights)
            matrix[:, : plan.dim], biases[: plan.dim] = old_matrix[:, :dim], old_biases[:dim]
        self.head = Dense(matrix, biases)

    def features(self, rows: int) -> Array:
        """Of the first inputs. A body that diverged hands on zeros."""
        features = self.body.features(self.body.inputs[:rows])
        return np.where(np.isfinite(features), features, 0)


class Separate:
    """Hybrid: every member's point is evaluated, and the loss is the mean value."""

    def __init__(
        self,
        objective: Objective,
        runs: Sequence[SourceRun],
        head: Head,
        engine: EngineName,
        rng: np.random.Generator,
        body: Body = "trained",
    ) -> None:
        self._objective, self._box = objective, OutputMap.of(objective)
        refuse_large_state(
            self._count_inputs(runs) * (3 * objective.dim + _INPUTS) // 2,  # in float32
            f"a model of {len(runs):,} networks with {objective.dim:,} outputs",
            "Use fewer members.",
        )
        network = choose_engine(engine, objective)
        self.members = [Member(run, objective.dim, head, body, network, rng) for run in runs]
        objective.notes["engine_used"] = self.members[0].body.engine
        self._finish(head, rng)
        if objective.space.periodic and head == "new":  # for the reason in `fresh_weights`
            for member in self.members:
                member.head.weights *= PERIODIC_SPREAD
            self._scatter(rng)

    @property
    def points_a_step(self) -> int:
        return len(self.members)

    def train(self) -> None:
        """Spend all that remains."""
        for _ in self.steps(self._objective.remaining):
            pass

    def steps(self, budget: float) -> Iterator[tuple[Array, Array]]:
        """The points and values of each step, until `budget` is spent."""
        objective = self._objective
        steps = math.ceil(budget / (objective.account.row_cost * self.points_a_step))
        features = [member.features(steps) for member in self.members]
        for step in range(steps):
            points = self.forward([rows[step % len(rows)] for rows in features])
            values, gradients = objective.value_and_gradient(points)
            slopes = self._box.pull_back(self._box.inward(points, gradients))
            self.update(slopes, STRIDE * (1 - step / steps))
            objective.end_iteration()
            yield points, values

    def forward(self, features: Sequence[Array]) -> Array:
        """Each member's features for one input -> the points to evaluate."""
        return self._box.points(self._outputs(features))

    def update(self, slopes: Array, stride: float) -> None:
        """Adam ignores the scale of a gradient, so the 1 / members of a mean is left out."""
        slopes = np.broadcast_to(slopes, (len(self.members), self._objective.dim))
        for member, slope in zip(self.members, slopes, strict=True):
            member.head.update(slope, stride)

    def _finish(self, head: Head, rng: np.random.Generator) -> None:
        """Add what stands above the members."""

    def _scatter(self, rng: np.random.Generator) -> None:
        """Move each point to a random place."""
        for member in self.members:
            member.head.biases[:] = draw_place(self._objective.dim, rng)

    def _outputs(self, features: Sequence[Array]) -> Array:
        pairs = zip(self.members, features, strict=True)
        return np.array([member.head.forward(row) for member, row in pairs])

    def _count_inputs(self, runs: Sequence[SourceRun]) -> int:
        """About how many numbers the trained layers read."""
        return sum(len(run.artifacts["weights"]) // len(run.point) for run in runs)


class Averaged(Separate):
    """Bagging: the mean of the members' points is evaluated."""

    points_a_step = 1

    def forward(self, features: Sequence[Array]) -> Array:
        return super().forward(features).mean(axis=0, keepdims=True)

    def _scatter(self, rng: np.random.Generator) -> None:
        place = draw_place(self._objective.dim, rng)  # the mean of many would be the centre
        for member in self.members:
            member.head.biases[:] = place


class Stacked(Separate):
    """Stacking: the members' outputs, concatenated, go through one more Dense layer."""

    points_a_step = 1

    def _finish(self, head: Head, rng: np.random.Generator) -> None:
        count, dim = len(self.members), self._objective.dim
        # Old columns keep their meaning only under a layer that starts as their mean.
        mean = np.tile(np.eye(dim) / count, (count, 1))
        self.top = Dense(mean if head == "extend" else glorot(rng, mean.shape), np.zeros(dim))

    def _scatter(self, rng: np.random.Generator) -> None:
        self.top.biases[:] = draw_place(self._objective.dim, rng)

    def forward(self, features: Sequence[Array]) -> Array:
        return self._box.points(self.top.forward(self._outputs(features).ravel())[None])

    def update(self, slopes: Array, stride: float) -> None:
        below = self.top.pull_back(slopes[0]).reshape(len(self.members), -1)
        # The two layers share the stride, and the top one magnifies the heads' moves by `gain`.
        gain = np.abs(below).sum() / np.abs(slopes).sum()
        self.top.update(slopes[0], stride / 2)
        super().update(below, stride / 2 / gain if gain > 0 else 0.0)

    def _count_inputs(self, runs: Sequence[SourceRun]) -> int:
        return super()._count_inputs(runs) + len(runs) * self._objective.dim
