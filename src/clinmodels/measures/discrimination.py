"""The C statistic of a binary outcome, and its error."""

import numpy as np

from clinmodels.numerics.arrays import Batch, Vector, ratio
from clinmodels.numerics.ranks import Ranking, Tally, mid_ranks


def c_statistic(tally: Tally) -> Vector:
    """The share of event and non-event pairs that are ranked rightly. Ties count half."""
    return ratio(*tally.pairs)


def c_influence(ranking: Ranking, tally: Tally, outcome: Vector) -> Batch:
    """Each row's part in the error of C, after DeLong, DeLong and Clarke-Pearson (1988)."""
    c = c_statistic(tally)[:, None]
    events, others = outcome.sum(), len(outcome) - outcome.sum()
    # With one event or one non-event, the variance is unknown.
    scales = [np.sqrt(total * (total - 1)) if total > 1 else np.nan for total in (events, others)]
    as_event = (ratio(mid_ranks(tally.others), others) - c) / scales[0]
    as_other = (1 - ratio(mid_ranks(tally.events), events) - c) / scales[1]
    return np.where(outcome == 1, as_event.take(ranking.cells), as_other.take(ranking.cells))
