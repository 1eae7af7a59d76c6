"""The test of proportional hazards of Grambsch and Therneau (1994), as in R's `cox.zph`.

It is the exact score test for adding each column times g(t), where g is 1 - Kaplan-Meier.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Indices, Matrix, Vector, ratio
from clinmodels.numerics.cox import derivatives
from clinmodels.numerics.designs import SharedDesign
from clinmodels.numerics.distributions import chi2_p
from clinmodels.numerics.efron import Denominators, TiedEvents
from clinmodels.numerics.risk_sets import RiskSets, kaplan_meier


@dataclass(frozen=True)
class ProportionalHazards:
    statistic: Vector  # (groups + 1,): the last is of all columns together
    df: Vector
    time: Vector  # (events,), rising
    scaled_time: Vector  # g(t)
    # (groups, events): scaled Schoenfeld residuals, whose local mean is the effect at that time
    residuals: Matrix
    # (groups,): their mean. A column's is its coefficient; several columns are taken as their
    # joint term in the linear predictor, whose coefficient is 1.
    effects: Vector

    @property
    def p(self) -> Vector:
        return np.where(self.df > 0, chi2_p(self.statistic, self.df), np.nan)


def proportional_hazards(
    columns: Matrix, coefficients: Vector, risk_sets: RiskSets, groups: Sequence[Indices]
) -> ProportionalHazards:
    """`columns` is (p, n), with the constant first and the rows in `risk_order`. The model's
    columns are those in `groups`, which index them.
    """
    design, ones = SharedDesign(columns), np.ones((1, columns.shape[1]))
    denominators = Denominators(TiedEvents(risk_sets, ones, 1), design.combine(coefficients[None]))
    scale = 1 - kaplan_meier(risk_sets, ones, np.nextafter(risk_sets.times, -np.inf)).survival[0]
    (score, plain), (timed_score, cross), (_, timed) = (
        (part[0] for part in derivatives(design, denominators, scale**power)) for power in range(3)
    )
    used = np.concatenate(groups)
    # What the model's own coefficients could absorb is taken out. Their score is 0 at the maximum,
    # but not for a penalised or shrunk fit.
    absorbed = np.linalg.solve(plain[np.ix_(used, used)], cross[used]).T
    timed_score, left = timed_score - absorbed @ score[used], timed - absorbed @ cross[used]
    tests = [
        _score_test(timed_score[group], left[np.ix_(group, group)], np.diag(timed)[group])
        for group in (*groups, used)
    ]

    terms = np.zeros((len(groups), len(columns)))
    for term, group in zip(terms, groups, strict=True):
        term[group] = coefficients[group] if len(group) > 1 else 1
    effects = np.array([1 if len(group) > 1 else coefficients[group[0]] for group in groups])
    residuals = np.stack([_schoenfeld(term @ columns, denominators) for term in terms])
    per_event = terms @ plain @ terms.T / residuals.shape[1]
    scaled = np.linalg.pinv(per_event, hermitian=True) @ residuals + effects[:, None]
    places = risk_sets.last[risk_sets.event_rows][::-1]
    statistic, df = np.transpose(tests)
    return ProportionalHazards(
        statistic, df, risk_sets.times[places], scale[places], scaled[:, ::-1], effects
    )


def _score_test(score: Vector, variance: Matrix, gross: Vector) -> tuple[float, int]:
    """Directions without information, as with one event time, take no degree of freedom."""
    unit = np.where(gross > 0, ratio(1.0, np.sqrt(np.abs(gross))), 0.0)
    sizes, axes = np.linalg.eigh(variance * unit * unit[:, None])
    kept = sizes > 1e-9
    statistic = np.sum(np.square((score * unit) @ axes[:, kept]) / sizes[kept])
    return (statistic if kept.any() else np.nan), int(kept.sum())


def _schoenfeld(values: Vector, denominators: Denominators) -> Vector:
    """Each event's value, less the mean of its risk set."""
    sets, tied, inverse = denominators.risk_sets, denominators.tied, denominators.inverse
    weighted = denominators.weights * values
    totals = tied.sum(inverse) * denominators.at_risk(weighted)
    totals -= tied.sum(inverse * tied.shares) * sets.failing(weighted)
    return values[sets.event_rows] - np.repeat(totals[0] / sets.ties, sets.ties)
