"""C and the calibration line of a yes-or-no outcome inside each centre, all centres at once."""

from collections.abc import Iterator

import numpy as np

from clinmodels.measures.assessment import Estimate
from clinmodels.measures.calibration import calibration_line
from clinmodels.measures.discrimination import c_statistic
from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.newton import REPORTING_TOLERANCE
from clinmodels.numerics.ranks import TIE, Ranking, Tally, mid_ranks
from clinmodels.numerics.segments import Centres, Tile

_LARGEST_SCORE = 1e300
_NO_PAIR = 1e-3


def within_centre_c(
    linear: Batch, events: Vector, centres: Centres, counts: Batch, copies: Batch | None = None
) -> Vector:
    """The share of event and non-event pairs from one centre that are ranked rightly.

    A centre weighs as much as it has pairs. One with c `copies` is c separate centres, and
    no pair spans two of them.
    """
    if copies is not None:
        counts = counts / centres.spread(np.sqrt(np.maximum(copies, 1)))
    pairs = np.zeros((2, len(linear)))
    for _, tally in _tallies(linear, events, centres, counts):
        pairs += np.reshape(tally.pairs, (2, len(linear), -1)).sum(axis=2)
    # Counts that are no longer whole leave a trace of rounding where there is no pair.
    return ratio(pairs[0], np.where(pairs[1] > _NO_PAIR, pairs[1], np.nan))


def centre_concordance(linear: Batch, events: Vector, centres: Centres) -> Estimate:
    """(batch, centres): C, with DeLong's variance."""
    found = np.full((2, len(linear), centres.count), np.nan)
    for own, tally in _tallies(linear, events, centres, np.ones((1, len(events)))):
        c = c_statistic(tally)
        sides = tally.events, tally.others
        variance = _placement_variance(*sides, c) + _placement_variance(*sides[::-1], 1 - c)
        found[:, :, own] = np.reshape([c, variance], (2, len(linear), -1))
    return Estimate(*found)


def centre_calibration(
    linear: Batch, events: Vector, centres: Centres, tolerance: float = REPORTING_TOLERANCE
) -> tuple[Estimate, Estimate]:
    """(batch, centres): the calibration intercept, and the slope."""
    size = len(linear)
    found = np.full((4, size, centres.count), np.nan)
    for tile in _small_tiles(centres, size):
        values = tile.gather(linear).reshape(-1, tile.rows.shape[1])
        outcome = np.tile(tile.gather(events), (size, 1))
        weights = np.tile(tile.real, (size, 1)).astype(float)
        finite = np.logical_and.reduce(np.isfinite(values), axis=1)
        line = calibration_line(values, outcome, weights, finite, tolerance)
        parts = [line.intercept, line.intercept_variance, line.slope, line.slope_variance]
        found[:, :, tile.centres] = np.reshape(parts, (4, size, -1))
    return Estimate(*found[:2]), Estimate(*found[2:])


def _small_tiles(centres: Centres, depth: int) -> Iterator[Tile]:
    for tile in centres.tiles:
        for part in tile.parts(depth):
            yield Tile(tile.centres[part], tile.rows[part], tile.real[part])


def _tallies(
    linear: Batch, events: Vector, centres: Centres, counts: Batch
) -> Iterator[tuple[Indices, Tally]]:
    """Some centres, and a tally with a row for each member in each of them."""
    for tile in _small_tiles(centres, len(linear)):
        scores = tile.gather(linear).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        shape = (-1, scores.shape[-1])
        ranking = Ranking(scores.reshape(shape), TIE)
        weights = np.broadcast_to(tile.weights(counts), scores.shape)
        as_events = weights * tile.gather(events)
        sides = (ranking.totals(side.reshape(shape)) for side in (as_events, weights))
        yield tile.centres, Tally(*sides)


def _placement_variance(events: Batch, others: Batch, c: Vector) -> Vector:
    """The events' part in the variance of C. With one event it is unknown."""
    placements = ratio(mid_ranks(others), others.sum(axis=1, keepdims=True))
    squares, total = np.vecdot(events, np.square(placements - c[:, None])), events.sum(axis=1)
    return squares / np.where(total > 1, total * (total - 1), np.nan)
