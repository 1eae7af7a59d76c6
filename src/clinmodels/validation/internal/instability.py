"""How much a patient's risk depends on the luck of the sample (Riley and Collins 2023)."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinmodels.numerics.arrays import Batch, Indices, Vector
from clinmodels.resampling.drawing import bootstrap
from clinmodels.validation.internal.plan import Plan

_MOST_MODELS = 200
_MOST_SHOWN = 500


class Instability(NamedTuple):
    table: pd.DataFrame  # a row for each patient
    shown: Indices  # patients spread evenly over the order of risk
    risks: Batch  # (models, shown)


def instability(plan: Plan, reps: int, final: Vector) -> Instability:
    """Only each patient's few most extreme risks are kept, so memory stays level."""
    reps = min(reps, _MOST_MODELS)
    tail = max(round(0.025 * (reps + 1)), 1)
    shown = final.argsort()[np.unique(np.linspace(0, len(final) - 1, _MOST_SHOWN).astype(int))]
    kept, total, ends = [], np.zeros(len(final)), np.empty((0, len(final)))
    for risks in plan.run(partial(_risks, plan), reps, "Instability"):
        kept.append(risks[:, shown])
        total += np.abs(risks - final).sum(axis=0)
        ends = np.sort(np.concatenate([ends, risks]), axis=0)
        ends = np.delete(ends, slice(tail, -tail), axis=0)
    risks = np.concatenate(kept)
    table = {
        "risk": final,
        "mape": total / len(risks),
        "lower": ends[tail - 1],
        "upper": ends[-tail],
    }
    return Instability(pd.DataFrame(table), shown, risks)


def _risks(plan: Plan, members: range) -> Batch:
    development = plan.development
    fits = development.replay(bootstrap(plan.whole, members, plan.grouping))
    risks = development.cohort.outcome.risks(
        development.population_predictions(fits, plan.use.kind)
    )
    return risks.reshape(len(members), -1, risks.shape[1]).mean(axis=1)[fits.usable]
