"""The C statistic of a time to an event. Rows are in `risk_order`.

An event is compared with everyone who outlasts it, those censored at its own time included.
"""

from collections.abc import Sequence

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.dominance import weight_below
from clinmodels.numerics.ranks import TIE, Ranking
from clinmodels.numerics.risk_sets import RiskSets


def ranks_of(linear: Batch) -> Indices:
    ranking = Ranking(linear, TIE)
    return ranking.cells - ranking.shape[1] * np.arange(len(linear))[:, None]


def harrell_c(ranks: Indices, risk_sets: RiskSets, weightings: Sequence[Batch]) -> Batch:
    """(weightings, batch): the share of comparable pairs ranked rightly. Ties count half.

    The weightings are counts: whole numbers.
    """
    rows, outlasting = risk_sets.event_rows, np.repeat(risk_sets.first, risk_sets.ties)
    right = []
    for first in range(0, len(weightings), 2):
        # Two weightings share one pass, each in its own half of a 64-bit integer.
        pair = weightings[first : first + 2]
        packed = sum(counts.astype(np.int64) << 32 * half for half, counts in enumerate(pair))
        weights = np.broadcast_to(packed, ranks.shape)
        below = weight_below(ranks, weights, rows, np.zeros_like(rows), outlasting)
        right += [below & 0xFFFFFFFF, below >> 32][: len(pair)]
    found = []
    for counts, concordant in zip(weightings, right, strict=True):
        own = counts.take(rows, axis=1)
        pairs = np.vecdot(own, np.insert(counts.cumsum(axis=1), 0, 0, axis=1)[:, outlasting])
        found.append(ratio(np.vecdot(concordant, own), 2 * pairs))
    return np.stack(found)


def concordance_influence(
    ranks: Indices, risk_sets: RiskSets, emphasis: Vector
) -> tuple[Vector, Batch]:
    """C with each pair weighted by its event's `emphasis`, and each row's part in its error.

    That is the infinitesimal jackknife, with the emphasis taken as known, as in R's `concordance`.
    """
    size, count = ranks.shape
    rows, outlasting = risk_sets.event_rows, np.repeat(risk_sets.first, risk_sets.ties)
    emphasis = emphasis * risk_sets.events
    halves = np.full((size, count), 0.5)
    as_event = emphasis[rows] * weight_below(ranks, halves, rows, np.zeros_like(rows), outlasting)
    total = emphasis[rows] @ outlasting
    c = ratio(as_event.sum(axis=1), total)

    everyone = np.arange(count)
    outlasted = everyone.copy()  # the events from this row on
    outlasted[rows] = np.repeat(risk_sets.end, risk_sets.ties)
    pairs = np.append(emphasis[::-1].cumsum()[::-1], 0)[outlasted]
    wrong = weight_below(ranks, halves * emphasis, everyone, outlasted, np.full(count, count))
    influence = pairs * (1 - c[:, None]) - wrong
    influence[:, rows] += as_event - c[:, None] * emphasis[rows] * outlasting
    # With one event, the variance is unknown.
    return c, ratio(influence, total if len(rows) > 1 else np.nan)
