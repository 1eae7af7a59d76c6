"""Fisher's exact test of a table of counts of any shape."""

import numpy as np
from scipy.special import gammaln

from clinmodels.numerics.arrays import Indices, Vector

DRAWS = 20_000
_MOST_CELLS = 1_000_000  # held at once
_TIE = 1e-7  # tables whose log probabilities are this close are equally likely


def exact_p(counts: Indices) -> float | None:
    """The probability of the tables with these margins that are no likelier than this one.

    None where there are too many to list.
    """
    weights = _log_weights(counts if len(counts) >= counts.shape[1] else counts.T)
    if weights is None:
        return None
    chances = np.exp(weights - weights.max())
    return float(chances[weights <= _log_weight(counts) + _TIE].sum() / chances.sum())


def simulated_p(counts: Indices, seed: int) -> float:
    """The same probability, from random tables."""
    from scipy.stats import random_table

    tables = random_table(counts.sum(axis=1), counts.sum(axis=0), seed=np.random.default_rng(seed))
    limit, step = _log_weight(counts) + _TIE, max(1, _MOST_CELLS // counts.size)
    rarer = sum(
        np.count_nonzero(_log_weight(tables.rvs(min(step, DRAWS - done))) <= limit)
        for done in range(0, DRAWS, step)
    )
    return float((rarer + 1) / (DRAWS + 1))


def _log_weight(tables: Indices) -> Vector:
    """The log probability, but for a constant."""
    return -gammaln(tables + 1).sum(axis=(-2, -1))


def _log_weights(counts: Indices) -> Vector | None:
    """Of every table with these margins, built cell by cell. The margins fix the largest row."""
    room = np.sort(counts.sum(axis=0))[None]  # (tables, columns): what each column has yet to get
    weights = np.zeros(1)
    for total in np.sort(counts.sum(axis=1))[:-1]:
        left = np.full(len(room), total)
        for column in range(counts.shape[1]):
            least = np.maximum(left - room[:, column + 1 :].sum(axis=1), 0)
            choices = np.minimum(left, room[:, column]) - least + 1
            if choices.sum() * counts.shape[1] > _MOST_CELLS:
                return None
            parent = np.repeat(np.arange(len(room)), choices)
            cell = np.arange(len(parent)) + (least + choices - choices.cumsum())[parent]
            room, left = room[parent], left[parent] - cell
            room[:, column] -= cell
            weights = weights[parent] - gammaln(cell + 1)
    return weights - gammaln(room + 1).sum(axis=1)
