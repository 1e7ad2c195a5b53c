"""The paper's search: screen candidates from fresh weights, train the best slowly, polish it."""

import math

from optlearn.nas.cells import Architecture
from optlearn.nas.schedule import Schedule, Trainer
from optlearn.nas.search_state import SearchState, StartStrategy
from optlearn.nas.training import fresh_weights

_FEWEST_CANDIDATES = 4
_FEWEST_STEPS = 4  # of a candidate
_USUAL_USE = 0.7  # of the most that a candidate may get
_SLOW_BATCH, _FEWEST_SLOW_STEPS = 64, 1000


def screen_candidates(
    state: SearchState, schedule: Schedule, start_strategy: StartStrategy, candidates: int | None
) -> None:
    """So many candidates, or else as many as screening's share of the budget buys."""
    share = schedule.screening_share * state.rows
    most_rows = min(schedule.candidate_rows, share / _FEWEST_CANDIDATES)
    most_rows = share / candidates if candidates else most_rows
    strategy = start_strategy(candidates or round(share / (_USUAL_USE * most_rows)))
    left = candidates or math.inf
    while left and (candidates or state.rows - state.rows_left < share):
        if not (asked := state.ask(strategy, int(min(state.round_size, left)))):
            return
        left -= len(asked)
        networks = {state.new_network(architecture): architecture for architecture in asked}
        trainings = {
            # A batch may not take the rows of the candidates to come.
            network: Trainer(network, _batch_within(each, most_rows), schedule).screen(most_rows)
            for network, each in networks.items()
        }
        try:
            state.train(networks, trainings)
        finally:
            for network, architecture in networks.items():
                state.log(architecture, network.cost, network.lowest)
        for network, architecture in networks.items():
            strategy.tell(architecture, network.lowest)


def train_best(state: SearchState, schedule: Schedule, keeps_batch_size: bool) -> None:
    """Slowly from fresh weights, as often as the budget allows; then polish the best result."""
    assert state.best
    _, architecture, network, _ = state.best
    longest, kept = schedule.slow_share * state.rows, schedule.polish_share * state.rows
    size = max(1, min(_SLOW_BATCH, int(longest / _FEWEST_SLOW_STEPS)))
    size = architecture.batch_size if keeps_batch_size else size
    while (rows := min(longest, state.rows_left - kept)) > longest / 5:
        network.restart(fresh_weights(network.plan, state.objective.space, state.rng))
        training = Trainer(network, size, schedule).train_slowly(rows)
        state.train({network: architecture}, {network: training})
    network.restart(state.best.weights)
    training = Trainer(network, size, schedule).polish(state.rows_left)
    state.train({network: architecture}, {network: training})


def _batch_within(architecture: Architecture, rows: float) -> int:
    return max(1, min(architecture.batch_size, int(rows / _FEWEST_STEPS)))
