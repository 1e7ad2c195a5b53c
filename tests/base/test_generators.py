"""A script's own random generators, when other processes call its function."""

import copy
import random

import numpy as np
import pytest

import optlearn
from optlearn.base.processes.generators import OwnGenerators

MAKERS = [np.random.default_rng, np.random.RandomState, random.Random]


def draws_of_copies(generator, is_noisy, seeds):
    """Each list of seeds stands for the calls that one process makes."""
    draws = []
    for own_seeds in seeds:
        twin = copy.deepcopy(generator)
        generators = OwnGenerators(is_noisy, among=[twin])
        for seed in own_seeds:
            generators.reseed(seed)
            draws.append(twin.gauss() if isinstance(twin, random.Random) else twin.normal())
    return draws


def test_two_processes_draw_different_numbers():
    own = np.random.default_rng()
    problem = optlearn.from_function(lambda x: own.normal(), [(0, 1)], parallel=2)
    assert len(set(problem.value(np.linspace(0, 1, 20)[:, None]))) == 20


@pytest.mark.parametrize("make", MAKERS)
def test_copies_of_an_unseeded_generator_differ(make):
    assert len(set(draws_of_copies(make(), False, [[1, 2], [3, 4]]))) == 4


@pytest.mark.parametrize("make", MAKERS)
def test_seeded_noise_differs_between_calls_and_repeats_between_runs(make):
    draws = draws_of_copies(make(7), True, [[1, 2], [3, 4]])
    assert len(set(draws)) == 4
    assert draws_of_copies(make(7), True, [[1], [2, 3, 4]]) == draws
    assert draws_of_copies(make(8), True, [[1, 2], [3, 4]]) != draws


@pytest.mark.parametrize("make", MAKERS[:2])
def test_data_drawn_at_the_first_call_are_the_script_s_in_every_process(make):
    draws = draws_of_copies(make(7), False, [[1, 2], [3, 4]])
    assert draws[0] == draws[2] == make(7).normal()
    assert draws[1] != draws[3]
