"""The calibration curve, corrected for optimism."""

from functools import partial

import numpy as np
import pandas as pd

from clinmodels.errors import FitError
from clinmodels.measures.assessment import Assessment
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Batch, Vector, known_mean
from clinmodels.numerics.designs import StackedDesign
from clinmodels.numerics.logistic import LogisticLikelihood, expit
from clinmodels.numerics.newton import maximise
from clinmodels.numerics.splines import default_knots, restricted_cubic
from clinmodels.resampling.drawing import bootstrap
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.replays import Replay, Replays

_POINTS = 50
_TOLERANCE = 1e-4


class _Smoother:
    """Logistic regression on a spline of the linear predictor, whose knots never move.

    Censored outcomes enter by their weights as events and non-events at the horizon.
    """

    def __init__(self, linear: Vector, assessment: Assessment, grid: Vector) -> None:
        events, others = assessment.status
        self.outcome, self.weights = (events > 0).astype(float), events + others
        rarer, distinct = (
            min(np.count_nonzero(events), np.count_nonzero(others)),
            len(np.unique(linear.round(9))),
        )
        count = 4 if rarer >= 100 else 3
        self.knots = default_knots(linear, count).tolist() if distinct > 2 * count else []
        self.basis = self._columns(grid[None])[0]

    def curves(self, linear: Batch, counts: Batch) -> Batch:
        """(batch, grid); NaN where the fit has no finite answer."""
        design = StackedDesign(self._columns(linear))
        start = np.tile(np.eye(design.width)[1], (len(linear), 1))
        counts = counts.repeat(len(linear) // len(counts), axis=0) * self.weights
        fit = maximise(
            LogisticLikelihood(design, self.outcome, counts), start, tolerance=_TOLERANCE
        )
        return np.where(
            (fit.converged & ~fit.diverged)[:, None], expit(fit.parameters @ self.basis), np.nan
        )

    def _columns(self, linear: Batch) -> Batch:
        columns = restricted_cubic(linear, self.knots) if self.knots else [linear]
        return np.stack([np.ones_like(linear), *columns], axis=1)


def corrected_curve(
    replays: Replays, apparent: Predictions, assessment: Assessment
) -> pd.DataFrame:
    plan = replays.plan
    low, high = np.quantile(assessment.risks, [0.01, 0.99])
    if high - low < 1e-9:
        raise FitError(
            "The model gives nearly everyone the same risk, so it has no calibration curve."
        )
    risks = np.linspace(low, high, _POINTS)
    grid = plan.development.cohort.outcome.predictions(risks[None]).linear[0]
    smoother = _Smoother(apparent.linear.ravel(), assessment, grid)
    curve = known_mean(smoother.curves(apparent.linear, plan.whole.train).T)
    optimism = np.concatenate(list(replays.each(partial(_optimism, plan, smoother), "Calibration")))
    optimism = optimism[np.isfinite(optimism).all(axis=1)]
    shifts = (
        [optimism.mean(axis=0), *np.quantile(optimism, [0.975, 0.025], axis=0)]
        if len(optimism)
        else np.full((3, 1), np.nan)
    )
    corrected, lower, upper = np.clip(curve - shifts, 0, 1)
    return pd.DataFrame(
        {"risk": risks, "apparent": curve, "corrected": corrected, "lower": lower, "upper": upper}
    )


def _optimism(plan: Plan, smoother: _Smoother, replay: Replay) -> Batch:
    resamples = bootstrap(plan.whole, replay.members, plan.grouping)
    gaps = smoother.curves(replay.trained.linear, resamples.train)
    gaps -= smoother.curves(replay.tested.linear, resamples.test)
    return gaps.reshape(len(resamples), -1, _POINTS).mean(axis=1)[replay.finite]
