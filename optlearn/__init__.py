"""Compare optimizers and publish the tables. The names in `__all__` are the public ones."""

import pkgutil
from typing import TYPE_CHECKING, Any

from optlearn.base.version import __version__

if TYPE_CHECKING:
    from optlearn.api import *  # noqa: F403
    from optlearn.tasks.study.study import Study

__all__ = [  # noqa: F405
    "Dataset",
    "InputError",
    "Needs",
    "Objective",
    "Problem",
    "Study",
    "Suite",
    "__version__",
    "from_arrays",
    "from_function",
    "load",
    "load_model",
    "minimize",
    "problem",
    "register_dataset",
    "register_error",
    "register_model",
    "register_optimizer",
    "register_problem",
    "register_strategy",
    "run",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `optlearn --help` does not wait for numpy.
    if name not in __all__:
        raise AttributeError(f"module 'optlearn' has no attribute '{name}'")
    module = "tasks.study.study" if name == "Study" else "api"  # only a study waits for pandas
    return pkgutil.resolve_name(f"optlearn.{module}:{name}")


def __dir__() -> list[str]:
    return __all__
