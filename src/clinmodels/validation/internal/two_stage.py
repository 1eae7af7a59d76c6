"""Intervals for corrected measures, by repeating the whole correction in each resample."""

from dataclasses import replace

import numpy as np

from clinmodels.numerics.arrays import Vector
from clinmodels.resampling.drawing import bootstrap
from clinmodels.resampling.resamples import Purpose, Resamples
from clinmodels.resampling.runner import split_batches
from clinmodels.validation.internal.optimism import corrected_for_optimism
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.trials import Trials, try_on

_BOUNDS = {
    "c_statistic": (0, 1),
    "c_within": (0, 1),
    "somers_d": (-1, 1),
    "brier": (0, 1),
    "r2_nagelkerke": (0, 1),
}


def two_stages(plan: Plan, inner: int, members: range) -> Trials:
    outer = bootstrap(plan.whole, members, plan.grouping)
    trials = try_on(plan, outer, on_population=True)
    parents = (outer.part(range(i, i + 1), Purpose.NESTING) for i in range(len(outer)))
    drawn = Resamples.joined([bootstrap(parent, range(inner), plan.grouping) for parent in parents])
    nested = Trials.joined(
        try_on(plan, drawn.part(batch, Purpose.NESTING), on_population=True)
        for batch in split_batches(len(drawn), plan.batch_size, even=False)
    )
    train, test = (
        {name: side[name].reshape(-1, inner) for name in trials.test}
        for side in (nested.train, nested.test)
    )
    apparent = {name: trials.train[name] for name in trials.test}
    return replace(trials, corrected=corrected_for_optimism(apparent, train, test))


def two_stage_limits(name: str, corrected: float, trials: Trials) -> Vector:
    """The corrected value, less the middle 95% of the errors that the correction makes in the
    resamples, where the original rows stand for the truth.
    """
    return np.clip(
        error_limits(corrected, trials.errors(name)), *_BOUNDS.get(name, (-np.inf, np.inf))
    )


def error_limits(estimate: float, errors: Vector) -> Vector:
    known = errors[np.isfinite(errors)]
    if 2 * len(known) < len(errors):
        return np.full(2, np.nan)
    return estimate - np.quantile(known, [0.975, 0.025], method="weibull")
