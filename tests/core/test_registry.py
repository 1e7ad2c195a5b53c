from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from optlearn.base.errors import InputError
from optlearn.core.registry import Registry
from optlearn.core.traits import declare


@declare(revision=7, axes={"size": [1, 2]})
def ours(size: int = 1):
    return "ours"


def theirs():
    return "theirs"


def offer(registry):
    package, _, module = __name__.rpartition(".")
    registry.offer(package, de=f"{module}:ours")
    registry.alias(differential_evolution="de")


@pytest.mark.parametrize("name", ["de", "DE", "D-E"])
@pytest.mark.parametrize("user_is_first", [True, False])
def test_a_users_name_wins_and_inherits_nothing(name, user_is_first):
    registry = Registry("optimizer")
    steps = [lambda: offer(registry), lambda: registry.register(name)(theirs)]
    for step in reversed(steps) if user_is_first else steps:
        step()
    assert list(registry) == [name]
    assert (registry.create("de"), registry.built_in.create("de")) == ("theirs", "ours")
    assert not registry.is_built_in("de")
    assert (registry.revision("de"), registry.traits("de").axes) == (1, {})

    registry.remove(name)
    assert (registry.create(name), registry.revision(name)) == ("ours", 7)


def test_another_spelling_gives_the_name_unless_a_user_has_taken_it():
    registry = Registry("optimizer")
    offer(registry)
    assert registry.spec("Differential-Evolution", {}).name == "de"
    assert list(registry) == ["de"]
    registry.register("DifferentialEvolution")(theirs)
    assert registry.create("differential_evolution") == "theirs"
    assert registry.create("de") == "ours"


def test_a_setting_takes_the_names_of_another_registry_as_they_are_now():
    strategies, optimizers = Registry("strategy"), Registry("optimizer")
    offer(strategies)

    @optimizers.register("search")
    @dataclass
    class Search:
        strategy: Annotated[str, strategies] = "de"

    with pytest.raises(InputError, match="unknown strategy 'mine'"):
        optimizers.create("search", strategy="mine")
    strategies.register("Mine")(theirs)
    assert optimizers.settings("search")["strategy"].choices == ["de", "Mine"]
    spec = optimizers.spec("search", {"strategy": "mine"})
    assert optimizers.parts_named(spec) == [(strategies, "Mine")]


def test_a_library_gives_its_version_or_its_install_line():
    registry = Registry("optimizer")
    registry.register("a")(declare(libraries={"numpy": "pip install numpy"})(lambda: 1))
    registry.register("b")(declare(libraries={"not-here": "pip install not-here"})(lambda: 1))
    assert registry.libraries("a") == {"numpy": np.__version__}
    with pytest.raises(InputError, match=r"'b' needs not-here, .*: pip install not-here"):
        registry.create("b")


def test_a_misspelt_trait_cannot_be_declared():
    with pytest.raises(TypeError, match="revison"):
        declare(revison=2)
