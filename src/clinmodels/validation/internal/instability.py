"""How much a patient's risk depends on the luck of the sample (Riley and Collins 2023)."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinmodels.measures.outcomes import Outcome
from clinmodels.numerics.arrays import Batch, Indices, Vector
from clinmodels.validation.internal.replays import Replay, Replays

_MOST_MODELS = 200
_MOST_SHOWN = 500


class Instability(NamedTuple):
    table: pd.DataFrame  # a row for each patient
    shown: Indices  # patients spread evenly over the order of risk
    risks: Batch  # (models, shown)


def instability(replays: Replays, final: Vector) -> Instability:
    """Only each patient's few most extreme risks are kept, so memory stays level."""
    reps, outcome = min(replays.reps, _MOST_MODELS), replays.plan.development.cohort.outcome
    tail = max(round(0.025 * (reps + 1)), 1)
    shown = final.argsort()[np.unique(np.linspace(0, len(final) - 1, _MOST_SHOWN).astype(int))]
    kept, total, ends = [], np.zeros(len(final)), np.empty((0, len(final)))
    for risks in replays.each(partial(_risks, outcome), "Instability", reps):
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


def _risks(outcome: Outcome, replay: Replay) -> Batch:
    risks, wanted = outcome.risks(replay.tested), np.array(replay.members) < _MOST_MODELS
    return risks.reshape(len(wanted), -1, risks.shape[1]).mean(axis=1)[wanted & replay.usable]
