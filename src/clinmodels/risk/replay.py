"""A regression recipe, run on a batch of resamples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Vector
from clinmodels.numerics.designs import Design, batch_size
from clinmodels.numerics.newton import REPORTING_TOLERANCE, RESAMPLE_TOLERANCE, Solution
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.family import Family
from clinmodels.risk.fits import Development, Fits, Status
from clinmodels.risk.fitting import Fitter
from clinmodels.risk.moves import Units, units_of
from clinmodels.risk.stepwise import Step, select

ONLY = np.zeros(1, np.intp)  # the one member of the sample's own batch


@dataclass(frozen=True)
class RegressionFits(Fits):
    design: Design
    solution: Solution
    steps: list[Step]

    def predict(self) -> Predictions:
        return Predictions(self.design.combine(self.solution.parameters[:, : self.design.width]))


@dataclass(frozen=True)
class Regression(Development):
    family: Family

    @cached_property
    def units(self) -> Units:
        return units_of(self.sample.terms, self.recipe.select)

    @cached_property
    def fitter(self) -> Fitter:
        """For the sample itself, at the precision that is reported."""
        return Fitter(self.family, self.sample.design, self.whole, REPORTING_TOLERANCE)

    @cached_property
    def full(self) -> Solution:
        """The sample's fit of all candidates."""
        return self.fitter.fit(ONLY, np.ones((1, self.sample.design.width), bool))

    @cached_property
    def null(self) -> Solution:
        return self.fitter.fit(ONLY, np.zeros((1, self.sample.design.width), bool))

    @cached_property
    def fits(self) -> RegressionFits:
        return self._run(self.fitter.guided_by(self.full))

    @property
    def batch_size(self) -> int:
        return batch_size(len(self.sample), self.sample.design.width)

    def _replay(self, resamples: Resamples) -> RegressionFits:
        fitter = Fitter(self.family, self.sample.design, resamples, RESAMPLE_TOLERANCE)
        return self._run(fitter.guided_by(self.full))

    def _run(self, fitter: Fitter) -> RegressionFits:
        units, rule = self.units, self.recipe.select
        steps: list[Step] = []
        if rule is None:
            included = np.ones((fitter.size, len(units)), bool)
            solution = fitter.fit(np.arange(fitter.size), units.columns_of(included))
        else:
            solution, included, steps = select(rule, units, fitter)
        estimated = solution.free[:, 1 : fitter.design.width]
        status = np.select(
            [~solution.converged, solution.diverged, ~estimated.any(axis=1)],
            [Status.NOT_CONVERGED, Status.SEPARATED, Status.EMPTY],
            Status.FITTED,
        )
        return RegressionFits(
            status, included @ units.terms, fitter.aliasing.affected, fitter.design, solution, steps
        )


def heuristic_shrinkage(statistic: Vector, df: Vector) -> Vector:
    """Van Houwelingen and le Cessie's factor, from the likelihood-ratio test of all candidates."""
    return np.maximum(statistic - df, 0) / np.maximum(statistic, 1e-300)
