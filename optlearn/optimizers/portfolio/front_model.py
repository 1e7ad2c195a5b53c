"""The points by which a local model expects a front to gain most."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.trade_off import leads
from optlearn.optimizers.portfolio.front_archive import FrontArchive
from optlearn.optimizers.surrogate.archive import Cube
from optlearn.optimizers.surrogate.model import LocalModel, points_needed

_CANDIDATES, _PARENTS, _GENERATIONS = 64, 8, 4  # of the search on the model
_NEAREST_RIVALS, _FAR_RIVALS = 40, 20  # points of the front that a candidate is set against
_FENCE = 3  # in median distances of an output from the centre's, or of a constraint from 0
_MARGIN = 1e-3  # of an inequality's spread, by which it should hold


def modelled_points(archive: FrontArchive, rng: np.random.Generator, count: int) -> Array:
    """Around one point of the front."""
    cube, recent, row = Cube(archive.objective.space), archive.recent, archive.draw(rng, 1)[0]
    centre, shares = cube.shares(archive.front.points[row]), cube.shares(recent.points)
    features, middle = cube.features(shares), cube.features(centre[None])[0]
    distances = np.linalg.norm(features - middle, axis=1)
    used = distances.argsort(kind="stable")[: points_needed(len(middle))]
    # A few huge outputs would hide the rest, so beyond a fence they grow as a logarithm.
    origin = recent.outputs[used[0]] * (
        np.arange(recent.outputs.shape[1]) < archive.vectors.shape[1]
    )
    offsets = recent.outputs[used] - origin
    fences = _FENCE * np.median(np.abs(offsets), axis=0)
    fences[fences == 0] = 1.0
    model = LocalModel(features[used], np.arcsinh(offsets / fences), middle, tames=False)
    radius, near = np.median(distances[used]) or 0.1, shares[used]
    objectives, limits = archive.objective.objectives, recent.inequalities.shape[1]

    rivals = archive.scale.applied(archive.vectors)
    order = np.abs(rivals - rivals[row]).sum(axis=1).argsort(kind="stable")
    far = order[_NEAREST_RIVALS :: len(order) // _FAR_RIVALS + 1]
    rivals = rivals[[*order[:_NEAREST_RIVALS], *far]]

    def predicted(candidates: Array) -> tuple[Array, Array]:
        """Their scaled vectors, and by how much they miss the constraints."""
        outputs = model(cube.features(candidates))
        vectors, g, h = np.split(outputs, [objectives, objectives + limits], axis=1)
        misses = np.maximum(g + _MARGIN, 0).sum(axis=1) + np.maximum(abs(h) - _MARGIN, 0).sum(
            axis=1
        )
        rises = np.sinh((vectors * model.spreads[:objectives]).clip(-50, 50)) * fences[:objectives]
        return archive.scale.applied(origin[:objectives] + rises), misses

    parents, (candidates, vectors) = centre[None], (centre[None][:0], rivals[:0])
    misses, gains = np.empty((2, 0))
    for generation in range(_GENERATIONS):
        children = _children(parents, near, radius / 2**generation, cube, rng)
        new_vectors, new_misses = predicted(children)
        candidates, vectors = np.vstack([candidates, children]), np.vstack([vectors, new_vectors])
        misses, gains = np.append(misses, new_misses), np.append(gains, leads(new_vectors, rivals))
        parents = candidates[np.lexsort((-gains, misses))[:_PARENTS]]
    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        chosen.append(best := np.lexsort((-gains, misses))[0])
        gains, misses[best] = np.minimum(gains, leads(vectors, vectors[[best]])), np.inf
    return cube.points(candidates[chosen])


def _children(
    parents: Array, near: Array, radius: float, cube: Cube, rng: np.random.Generator
) -> Array:
    """At several scales: along differences of near points, or at random in some coordinates."""
    shape, dim = (_CANDIDATES, near.shape[1]), near.shape[1]
    one, other = near[rng.integers(len(near), size=(2, _CANDIDATES))]
    random = rng.standard_normal(shape) * (
        rng.random(shape) < rng.uniform(1 / dim, 1, (shape[0], 1))
    )
    steps = np.where(rng.random((_CANDIDATES, 1)) < 0.5, one - other, random)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-300)
    steps *= 2 * radius * 10 ** -rng.random((_CANDIDATES, 1))
    children = parents[rng.integers(len(parents), size=_CANDIDATES)] + steps
    if discrete := cube.is_discrete.sum():  # these must move even when the radius is short
        moves = cube.is_discrete & (rng.random(shape) < 0.3 / discrete)
        children += moves * rng.choice([-1, 1], shape) / np.maximum(cube.levels, 1)
        children = np.where(moves & cube.is_choice, rng.random(shape), children)
    return cube.snapped(children)
