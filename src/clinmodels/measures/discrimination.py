"""The C statistic of a binary outcome, and its error."""

import numpy as np

from clinmodels.numerics.arrays import Batch, Vector, ratio
from clinmodels.numerics.ranks import Ranking, Tally


def c_statistic(tally: Tally) -> Vector:
    """The share of event and non-event pairs that are ranked rightly. Ties count half."""
    pairs = tally.events.sum(axis=1) * tally.others.sum(axis=1)
    return ratio(np.vecdot(tally.events, tally.others_below), pairs)


def c_influence(ranking: Ranking, tally: Tally, outcome: Vector) -> Batch:
    """Each row's part in the error of C, after DeLong, DeLong and Clarke-Pearson (1988)."""
    c = c_statistic(tally)[:, None]
    events, others = outcome.sum(), len(outcome) - outcome.sum()
    events_below = tally.events.cumsum(axis=1) - tally.events / 2
    # With one event or one non-event, the variance is unknown.
    scales = [np.sqrt(total * (total - 1)) if total > 1 else np.nan for total in (events, others)]
    as_event = (ratio(tally.others_below, others) - c) / scales[0]
    as_other = (1 - ratio(events_below, events) - c) / scales[1]
    return np.where(outcome == 1, as_event.take(ranking.cells), as_other.take(ranking.cells))
