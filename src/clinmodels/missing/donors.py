"""The observed values that each chain may borrow, and the search for the nearest."""

import numpy as np

from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column
from clinmodels.numerics.arrays import Batch, Indices, Mask

# Predictions, in standard deviations, are rounded to whole steps. Equal rows then tie exactly,
# and a plain sort of integers carries each donor's number along in the low bits.
_STEPS = 2.0**20
_REACH = 2**28
_NOBODY = 8 * _REACH  # pads a chain's list, and is farther from any prediction than any donor
_ALIKE = 3.0  # standard errors, within which predictions cannot be told apart


class Donors:
    """A row stands in the list once for each of its counts, in an order of the chain's own."""

    def __init__(
        self, chains: Chains, column: Column, nearest: int, rng: np.random.Generator
    ) -> None:
        copies = np.ceil(chains.counts[:, column.seen]).astype(np.intp)
        totals = copies.sum(axis=1)
        rows = np.zeros((len(copies), chains.m, max(totals.max(), 1)), np.intp)
        for member, total in enumerate(totals):
            own = rows[member, :, :total]
            own[:] = np.repeat(column.seen, copies[member])
            rng.permuted(own, axis=1, out=own)
        rows = rows.reshape(chains.size, -1)
        self._nearest = nearest
        self._totals = chains.each(totals)[:, None]
        self._padding = np.arange(rows.shape[1]) >= self._totals
        self._values = np.where(self._padding, column.stand_in, column.values[rows]).ravel()
        self._chain = np.arange(chains.size)[:, None]
        self._cells = rows + self._chain * len(column.values)
        self._first = self._chain * rows.shape[1]
        counted = chains.each(chains.counts[:, column.gaps] > 0)
        self._counted = counted.ravel().astype(float)
        self._crowd = 3 + 4 * counted.sum(axis=1, keepdims=True) / np.maximum(self._totals, 1)

    def match(self, fitted: Batch, wanted: Batch, error: Batch, rng: np.random.Generator) -> Batch:
        """For each `wanted` prediction, the value of one of the donors with the nearest `fitted`.

        `fitted` is (chains, n), and `wanted` is (chains, gaps).
        """
        length = self._cells.shape[1]
        nearest, bits = min(self._nearest, length), length.bit_length()
        keys = _rounded(fitted.take(self._cells))
        np.copyto(keys, _NOBODY, where=self._padding)
        keys <<= bits
        keys |= np.arange(length)
        keys.sort(axis=1)
        # With each chain lifted above the one before, one search serves them all.
        lift = self._chain * 2 * _NOBODY
        ranked = (keys >> bits) + lift
        # The nearest are neighbours: their window moves on while its two ends' midpoint is lower.
        midpoints = ranked[:, : length - nearest] + ranked[:, nearest:]
        windows = np.searchsorted(midpoints.ravel(), 2 * (_rounded(wanted) + lift))
        within = rng.random(wanted.shape) * np.minimum(self._totals, nearest)
        chosen = windows + self._chain * nearest + within.astype(np.intp)
        slack = self._crowded(windows + self._chain * nearest) * _rounded(_ALIKE * error)
        self._spread_over_ties(
            chosen, ranked.ravel(), keys, nearest, slack, int(rng.integers(2**63))
        )
        return self._values.take(self._slots(keys, chosen))

    def _crowded(self, windows: Indices) -> Mask:
        """The gaps that share their donors with far more others than chance would bring.

        Where the predictors say little, the donors' predictions lie closer together than their own
        error, and a draw can carry most gaps past them all. Five donors would then fill every gap.
        """
        return np.bincount(windows.ravel(), self._counted).take(windows) > self._crowd

    def _slots(self, keys: Batch, places: Indices) -> Indices:
        return self._first + (keys.take(places) & (2 ** keys.shape[1].bit_length() - 1))

    def _spread_over_ties(
        self, chosen: Indices, ranked: Batch, keys: Batch, nearest: int, slack: Batch, seed: int
    ) -> None:
        """Where more donors tie than a window holds, draw from them all by Bayesian bootstrap.

        With categorical predictors alone, a few donors would otherwise fill every gap of a group.
        A gap with `slack` counts donors that far apart as tied.
        """
        own, reach = ranked.take(chosen), (nearest + 1) // 2
        row = self._cells.take(self._slots(keys, chosen))
        tied = slack > 0
        for neighbour in (chosen - reach, chosen + reach):
            neighbour = neighbour.clip(self._first, self._first + keys.shape[1] - 1)
            equal = ranked.take(neighbour) == own
            if equal.any():
                tied |= equal & (self._cells.take(self._slots(keys, neighbour)) != row)
        if not tied.any():
            return
        rng = np.random.default_rng(seed)
        edges = np.append(0.0, rng.standard_exponential(len(ranked)).cumsum())
        first = np.searchsorted(ranked, (own - slack)[tied])
        end = np.searchsorted(ranked, (own + slack)[tied], "right")
        points = edges[first] + rng.random(chosen.shape)[tied] * (edges[end] - edges[first])
        chosen[tied] = (np.searchsorted(edges, points, "right") - 1).clip(first, end - 1)


def _rounded(predictions: Batch) -> Batch:
    return (predictions * _STEPS).clip(-_REACH, _REACH).astype(np.int64)
