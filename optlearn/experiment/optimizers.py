"""The optimizer axis of a grid."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.settings import Spec, Tune
from optlearn.core.optimizer import Needs, needs_of
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import GradientCost
from optlearn.core.stop import Stop
from optlearn.experiment.file.document import located
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.keys import version
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import PlannedProblem
from optlearn.store import manifest


@dataclass(frozen=True)
class PlannedOptimizer:
    """An optimizer's variant that is known to build. Its limits may depend on the problem."""

    label: str
    place: str
    spec: Spec
    needs: Needs
    identity: Any
    versions: list[Any]
    limits: Stop  # as the experiment gives them
    gradient_cost: GradientCost
    record: bool

    def stop_on(self, problem: PlannedProblem) -> Stop:
        """Its limits on this problem. An impossible pair is refused."""
        with located(self.place, self.label):
            protocol = None if self.limits.is_sure_to_end else problem.protocol()
            stop = self.needs.limits(self.limits, bool(problem.costly), protocol)
        with located(self.place, f"{self.label} on {problem.label}"):
            self.needs.check_problem(problem.outline, stop)
        return stop

    def key_parts(self, stop: Stop) -> dict[str, Any]:
        """Named, so that a dry run can say which of them changed. Keys hash them by position."""
        parts = {
            manifest.OPTIMIZER_SETTINGS: self.identity,
            manifest.OPTIMIZER_CODE: self.versions,
            manifest.STOP: deciding_limits(stop),
            manifest.GRADIENT_COST: self.gradient_cost,
        }
        return parts | {manifest.RECORDING: True} if self.record else parts


def deciding_limits(stop: Stop) -> Mapping[str, Any]:
    """The limits that are set, and that a result depends on."""
    limits = asdict(replace(stop, kill_after=None))
    return {name: limit for name, limit in limits.items() if limit is not None}


def plan_optimizer(
    label: str, variant: Variant, plugins: Plugins, record: bool = False
) -> PlannedOptimizer:
    spec, limits = variant.spec, dict(variant.terms)
    price = limits.pop("gradient_cost", 1.0)
    with located(variant.place, label):
        versions = version(OPTIMIZERS, spec, plugins)
        optimizer = OPTIMIZERS.build(spec)
        if not callable(getattr(optimizer, "minimize", None)):
            raise InputError("an optimizer needs the method minimize(self, objective, rng)")
        needs = needs_of(optimizer)
    identity = OPTIMIZERS.identity(spec)
    return PlannedOptimizer(
        label, variant.place, spec, needs, identity, versions, Stop(**limits), price, record
    )


def refuse_ranges(variant: Variant) -> None:
    for name, value in variant.spec.settings.items():
        if isinstance(value, Tune):
            with located(variant.place):
                raise InputError(
                    f"'{name}' of {variant.spec.name} is left to be tuned: "
                    "`optlearn tune` on this file finds a value for it"
                )


def is_made_elsewhere(variant: Variant) -> bool:
    """A rival, whose results are read and not run."""
    return getattr(OPTIMIZERS.factory(variant.spec.name), "made_elsewhere", False)
