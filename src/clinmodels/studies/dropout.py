"""Mechanisms that make complete subjects drop out, and a cohort to try them on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.growth.panel import Panel
from clinmodels.resampling.seeds import stream

MECHANISMS = ("MCAR", "MAR", "MNAR")
COHORT_WAVES = ("y1", "y2", "y3", "y4")


@dataclass(frozen=True)
class Dropout:
    """A share of the subjects leave, each from a random wave after the first.

    They are drawn from all (MCAR), from the upper half at the first wave (MAR), or from the upper
    half at the last wave or of a `withheld` column (MNAR).
    """

    mechanism: str
    share: float
    withheld: str | None = None

    @property
    def name(self) -> str:
        return f"{self.mechanism} {cells.exact(100 * self.share)}%"

    def leavers(self, subjects: int) -> int:
        return round(self.share * subjects)

    def apply(self, panel: Panel, random: np.random.Generator) -> Panel:
        subjects, waves = panel.outcomes.shape
        count = self.leavers(subjects)
        candidates = random.permutation(subjects)  # which also breaks ties at the median
        if self.mechanism != "MCAR":
            cause = panel.outcomes[:, 0 if self.mechanism == "MAR" else -1]
            if self.mechanism == "MNAR" and self.withheld is not None:
                cause = panel.values[self.withheld]
            candidates = candidates[np.argsort(cause[candidates], kind="stable")][subjects // 2 :]
        first_lost = np.full(subjects, waves)
        first_lost[random.choice(candidates, count, replace=False)] = random.integers(
            1, waves, count
        )
        lost = np.arange(waves) >= first_lost[:, None]
        values = {name: v for name, v in panel.values.items() if name != self.withheld}
        return replace(panel, outcomes=np.where(lost, np.nan, panel.outcomes), values=values)


def simulated_cohort(seed: int, subjects: int = 369) -> pd.DataFrame:
    """The size, waves and mean line of Vargas and Merino's (2013) cohort; our own variances."""
    random = stream(seed, 0)
    factors = random.multivariate_normal(
        [0.973, 0.979], [[2.0, 0.2], [0.2, 0.5]], subjects, method="cholesky"
    )
    outcomes = factors @ np.vander(np.arange(4), 2, increasing=True).T
    cohort = pd.DataFrame(outcomes + random.normal(size=outcomes.shape), columns=COHORT_WAVES)
    cohort.attrs["source"] = "a simulated cohort"
    return cohort
