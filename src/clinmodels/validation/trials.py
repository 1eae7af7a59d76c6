"""Replaying a recipe on resamples, and what was measured on each."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.document.cells import plural
from clinmodels.errors import FitError, listing
from clinmodels.measures.outcomes import Measures, Weighting
from clinmodels.numerics.arrays import Indices, Mask, Vector, ratio
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.fits import Development, Fits, Status

LEFT_OUT = {Status.ONE_CLASS: "had only one outcome", Status.NOT_CONVERGED: "did not converge"}


@dataclass(frozen=True)
class Trials:
    """A row for each resample. A measure is NaN where the rules leave the resample out of it."""

    status: Indices
    included: Mask  # (resamples, terms)
    aliased: Mask
    train: Measures
    test: Measures

    def __len__(self) -> int:
        return len(self.status)

    @classmethod
    def joined(cls, parts: Iterable["Trials"]) -> "Trials":
        batches = list(parts)
        first = batches[0]
        return cls(
            np.concatenate([batch.status for batch in batches]),
            np.concatenate([batch.included for batch in batches]),
            np.concatenate([batch.aliased for batch in batches]),
            {name: np.concatenate([b.train[name] for b in batches]) for name in first.train},
            {name: np.concatenate([b.test[name] for b in batches]) for name in first.test},
        )

    @property
    def usable(self) -> Mask:
        return self.status < Status.ONE_CLASS

    def count(self, status: Status) -> int:
        return int((self.status == status).sum())

    def table(self) -> pd.DataFrame:
        names = np.array([status.name.lower() for status in Status])
        columns = {"status": names[self.status], "terms": self.included.sum(axis=1)}
        columns["aliased"] = self.aliased
        for side, measures in (("train", self.train), ("test", self.test)):
            columns.update({f"{name}_{side}": values for name, values in measures.items()})
        return pd.DataFrame(columns, pd.RangeIndex(1, len(self) + 1, name="resample"))

    def check_enough(self) -> None:
        if 2 * self.usable.sum() < len(self):
            causes = [f"{self.count(s):,} {text}" for s, text in LEFT_OUT.items() if self.count(s)]
            raise FitError(
                f"Of {plural(len(self), 'resample')}, {listing(causes)}. With over half left out, "
                "the rest would mislead: there are too few events for this model."
            )


def measure_fits(
    development: Development, fits: Fits, resamples: Resamples, groups: int | None = None
) -> Trials:
    weightings = [Weighting(resamples.train, groups), Weighting(resamples.test)]
    train, test = (
        {name: np.where(fits.usable, values, np.nan) for name, values in measures.items()}
        for measures in development.sample.outcome.measure(fits.predict(), weightings, fits.finite)
    )
    return Trials(fits.status, fits.included, fits.aliased & fits.usable, train, test)


def known_mean(values: Vector) -> Vector:
    """The mean along the last axis of the values that are known; NaN if none is."""
    known = np.isfinite(values)
    return ratio(np.where(known, values, 0).sum(axis=-1), known.sum(axis=-1))
