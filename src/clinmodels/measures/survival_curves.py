"""The calibration curve at a horizon, after Austin, Harrell and van Klaveren (2020)."""

import numpy as np

from clinmodels.measures.curves import Curve
from clinmodels.measures.survival_calibration import cloglog, inverse_cloglog, recalibration
from clinmodels.measures.survival_groups import Group, groups_of, risk_group
from clinmodels.numerics.arrays import Indices, Matrix, Vector
from clinmodels.numerics.risk_sets import RiskSets, kaplan_meier
from clinmodels.numerics.splines import default_knots, restricted_cubic

_MOST_STEPS = 5
_KNOTS = 3


def survival_curve(linear: Vector, ranks: Indices, risk_sets: RiskSets, horizon: float) -> Curve:
    """A Cox model of a spline in the predicted risk; a few distinct risks keep their own rates.

    Follow-up stops at the horizon, since what happens later says nothing of the risk by then.
    """
    risk_sets = risk_sets.until(horizon)
    few = ranks.max() < _MOST_STEPS
    smooth = None if few else _spline(linear, risk_sets, horizon)
    if smooth is not None:
        return smooth
    labels = ranks[None] if few else risk_group(ranks[None], _MOST_STEPS)
    return _steps(list(groups_of(risk_sets, labels, inverse_cloglog(linear[None]))), horizon)


def _spline(linear: Vector, risk_sets: RiskSets, horizon: float) -> Curve | None:
    knots = default_knots(linear, _KNOTS).tolist()

    def shape(parameters: Matrix, risks: Vector) -> Matrix:
        at = np.clip(cloglog(risks), linear.min(), linear.max())
        columns = np.stack(restricted_cubic(at, knots))
        return inverse_cloglog(parameters[..., :1] + parameters[..., 1:] @ columns)

    fit = recalibration(np.stack(restricted_cubic(linear, knots)), risk_sets, horizon)
    return None if fit is None else Curve(shape, *fit)


def _steps(groups: list[Group], horizon: float) -> Curve:
    risks, sizes = np.transpose([(group.risk, group.size) for group in groups])
    survival, variance = np.transpose(
        [np.ravel(kaplan_meier(g.risk_sets, g.counts, np.array([horizon]))) for g in groups]
    )
    # Where all or none had the event, half an event stands in for the variance that vanishes.
    variance = np.where(variance > 0, variance, 0.5 / (sizes * (sizes + 1)))
    edges = (risks[1:] + risks[:-1]) / 2
    return Curve(
        lambda rates, at: rates[..., edges.searchsorted(at)], 1 - survival, np.diag(variance), risks
    )
