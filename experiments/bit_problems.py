"""Applied problems of 100 bits. Each takes a generator, and gives `from_function`'s arguments."""

import numpy as np
from scipy.spatial.distance import cdist

N = 100


def feature_selection(rng):
    """The BIC of a linear regression on 150 rows of correlated features."""
    features = rng.normal(size=(150, N)) + rng.normal(size=(150, 10)).repeat(10, axis=1) * 1.5
    target = features @ (rng.normal(size=N) * (rng.random(N) < 0.2)) + 2 * rng.normal(size=150)
    gram, moments, total = features.T @ features, features.T @ target, target @ target

    def bic(x):
        on = x.nonzero()[0]
        explained = moments[on] @ np.linalg.solve(gram[on][:, on], moments[on])
        return 150 * np.log(total - explained) + len(on) * np.log(150)

    return {"function": bic}


def assets(rng):
    """Risk less return of equal shares in exactly 15 assets."""
    loadings = rng.normal(0.05, 0.1, (N, 5))
    covariance = loadings @ loadings.T + np.diag(rng.uniform(0.01, 0.09, N))
    returns = rng.normal(0.06, 0.02, N) + 0.1 * loadings[:, 0]
    return {
        "function": lambda x: 5 * x @ covariance @ x / 15**2 - returns @ x / 15,
        "equalities": lambda x: x.sum() - 15.0,
    }


def order_acceptance(rng):
    """The orders that one machine takes, by due date: fines for lateness, less revenue."""
    times, revenues, fines = rng.uniform(1, 20, N), rng.uniform(5, 40, N), rng.uniform(0.2, 2, N)
    due = np.sort(rng.uniform(0, 0.5 * times.sum(), N))
    return {
        "function": lambda x: x @ (fines * np.maximum((x * times).cumsum() - due, 0) - revenues)
    }


def bisection(rng):
    """The wires between two boards, with a fine for unequal numbers of parts."""
    places = rng.random((N, 2))
    one, other = np.triu(rng.random((N, N)) < np.exp(-12 * cdist(places, places)) * 2, 1).nonzero()
    return {"function": lambda x: float((x[one] != x[other]).sum() + (x.sum() - N / 2) ** 2)}


def auction(rng):
    """The bids to accept, so that none of 60 goods is sold twice."""
    wants = (rng.random((60, N)) < 0.04) * 1.0
    wants[rng.integers(60, size=N), np.arange(N)] = 1
    prices = wants.sum(axis=0) * rng.uniform(0.7, 1.3, N)
    return {"function": lambda x: -prices @ x, "inequalities": lambda x: wants @ x - 1}


def masts(rng):
    """The people in reach of the masts that a budget pays for."""
    reaches = cdist(rng.random((200, 2)), rng.random((N, 2))) < rng.uniform(0.08, 0.2, N)
    people, costs = rng.lognormal(size=200), 1e3 * (reaches.sum(axis=0) + rng.uniform(2, 10, N))
    reaches = reaches * 1.0
    return {
        "function": lambda x: -people @ (reaches @ x > 0),
        "inequalities": lambda x: costs @ x - 0.1 * costs.sum(),
    }


def lot_sizing(rng):
    """The weeks in which to produce: the costs of setting up, and of stock."""
    demand, setups, weeks = rng.gamma(2, 20, N), rng.uniform(100, 400, N), np.arange(N)
    return {"function": lambda x: setups @ x + demand @ (weeks - np.maximum.accumulate(x * weeks))}


def projects(rng):
    """Projects that gain from each other. Over the budget, the value is the excess alone."""
    gains = np.triu(rng.uniform(0, 100, (N, N)) * (rng.random((N, N)) < 0.25))
    costs = rng.uniform(1, 50, N)

    def loss(x):
        return excess if (excess := costs @ x - 0.3 * costs.sum()) > 0 else -x @ gains @ x

    return {"function": loss}


FAMILIES = (
    feature_selection,
    assets,
    order_acceptance,
    bisection,
    auction,
    masts,
    lot_sizing,
    projects,
)
