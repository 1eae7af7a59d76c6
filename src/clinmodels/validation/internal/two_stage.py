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

_SHARES = ("brier", "r2_nagelkerke")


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
    if name == "somers_d":
        return 2 * two_stage_limits("c_statistic", (corrected + 1) / 2, trials) - 1
    if name in ("c_statistic", "c_within"):
        # C's error shrinks as it nears 1, but that of its angle does not.
        errors = _angle(trials.corrected[name]) - _angle(trials.test[name])
        return np.sin(error_limits(float(_angle(corrected)), errors).clip(0, np.pi / 2)) ** 2
    limits = error_limits(corrected, trials.errors(name))
    return limits.clip(0, 1) if name in _SHARES else limits


def _angle(share: Vector | float) -> Vector:
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def error_limits(estimate: float, errors: Vector) -> Vector:
    known = errors[np.isfinite(errors)]
    if 2 * len(known) < len(errors):
        return np.full(2, np.nan)
    return estimate - np.quantile(known, [0.975, 0.025], method="weibull")
