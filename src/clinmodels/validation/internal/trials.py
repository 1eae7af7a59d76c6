"""Replaying a recipe on resamples, and what was measured on each."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from clinmodels.errors import FitError, listing, plural
from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Indices, Mask, Vector
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.fits import Fits, Status
from clinmodels.validation.internal.measuring import joined_measures, measure
from clinmodels.validation.internal.plan import Plan

LEFT_OUT = {
    Status.ONE_CLASS: "had only one outcome",
    Status.NOT_CONVERGED: "did not converge",
    Status.TOO_SHORT: "had no follow-up to the horizon",
}


@dataclass(frozen=True)
class Trials:
    """A row for each resample. A measure is NaN where the rules leave the resample out of it."""

    status: Indices
    included: Mask  # (resamples, terms)
    aliased: Mask
    train: Measures
    test: Measures
    corrected: Measures = field(default_factory=dict)  # by resamples of each resample

    def __len__(self) -> int:
        return len(self.status)

    @classmethod
    def joined(cls, parts: Iterable["Trials"]) -> "Trials":
        batches = list(parts)
        return cls(
            np.concatenate([batch.status for batch in batches]),
            np.concatenate([batch.included for batch in batches]),
            np.concatenate([batch.aliased for batch in batches]),
            joined_measures([batch.train for batch in batches]),
            joined_measures([batch.test for batch in batches]),
            joined_measures([batch.corrected for batch in batches]),
        )

    @property
    def usable(self) -> Mask:
        return self.status < Status.ONE_CLASS

    def count(self, status: Status) -> int:
        return int((self.status == status).sum())

    def errors(self, name: str) -> Vector:
        """How far each resample's own correction missed its model's test performance."""
        return self.corrected[name] - self.test[name]

    def table(self) -> pd.DataFrame:
        names = np.array([status.name.lower() for status in Status])
        columns = {"status": names[self.status], "terms": self.included.sum(axis=1)}
        columns["aliased"] = self.aliased
        for side in ("train", "test", "corrected"):
            columns.update(
                {f"{name}_{side}": values for name, values in getattr(self, side).items()}
            )
        return pd.DataFrame(columns, pd.RangeIndex(1, len(self) + 1, name="resample"))

    def check_enough(self) -> None:
        if 2 * self.usable.sum() < len(self):
            causes = [f"{self.count(s):,} {text}" for s, text in LEFT_OUT.items() if self.count(s)]
            raise FitError(
                f"Of {plural(len(self), 'resample')}, {listing(causes)}. With over half left out, "
                "the rest would mislead: there are too few events for this model."
            )


def try_on(plan: Plan, resamples: Resamples, on_population: bool) -> Trials:
    fits, predictions, tested = replayed(plan, resamples, on_population)
    return measure_fits(plan, fits, resamples, predictions, tested)


def replayed(
    plan: Plan, resamples: Resamples, on_population: bool
) -> tuple[Fits, Predictions, Predictions | None]:
    """The recipe's fits, their predictions and, if they differ, those for the test rows.

    Tested `on_population`, the sample stands for the truth, so its own imputed sets do too.
    Imputations from a resample's rows would bend the test rows toward that resample's model.
    """
    development = plan.development
    fits = development.replay(resamples)
    predictions = development.predictions(fits, resamples, plan.use)
    apart = on_population and development.cohort.sets > 1 and not plan.use.bedside
    tested = development.population_predictions(fits, plan.use.kind) if apart else None
    return fits, predictions, tested


def measure_fits(
    plan: Plan,
    fits: Fits,
    resamples: Resamples,
    predictions: Predictions,
    tested: Predictions | None = None,
) -> Trials:
    cohort, finite = plan.development.cohort, fits.finite
    sides = [Weighting(resamples.train, plan.groups, fits.maximum), Weighting(resamples.test)]
    found = measure(cohort, predictions, sides[:1] if tested else sides, finite, resamples.copies)
    found += measure(cohort, tested, sides[1:], finite) if tested else []
    train, test = (
        {name: np.where(fits.usable, values, np.nan) for name, values in measures.items()}
        for measures in found
    )
    return Trials(fits.status, fits.included, fits.aliased & fits.usable, train, test)
