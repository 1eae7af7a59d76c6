"""A risk model as users hold it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.data.tables import as_table
from clinmodels.document.blocks import Document
from clinmodels.document.result import Result, view
from clinmodels.numerics.logistic import expit
from clinmodels.risk import describing
from clinmodels.risk.equation import Equation
from clinmodels.risk.inference import coefficient_table
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.replay import ONLY, Regression, heuristic_shrinkage


@dataclass(frozen=True, repr=False, eq=False)
class RiskModel(Result):
    """An equation, with the recipe and the rows that it came from."""

    _equation: Equation
    _development: Regression
    _intervals: str

    @property
    def recipe(self) -> Recipe:
        return self._development.recipe

    @property
    def terms(self) -> list[str]:
        """The names of the terms in the final model."""
        return self._equation.terms.names

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self._development.sample)

    @property
    def log_likelihood(self) -> float:
        return float(self._development.fits.solution.value[0])

    @view
    def coefficients(self) -> pd.DataFrame:
        """A row for each column: `estimate`, `se`, `z`, `p`, and the `ratio` with its limits."""
        fits = self._development.fits
        return coefficient_table(
            self._development, fits.solution, fits.included[0], self._intervals
        )

    @view
    def full_coefficients(self) -> pd.DataFrame:
        """The same for the model with all candidates, before selection."""
        regression = self._development
        everything = np.ones(len(regression.sample.terms), bool)
        return coefficient_table(regression, regression.full, everything, self._intervals)

    @view
    def steps(self) -> pd.DataFrame:
        """The path of selection: `action` ("screen", "drop" or "add"), `term` and `p`."""
        names = self._development.units.names
        rows = [
            (step.action, names[unit], p)
            for step in self._development.fits.steps
            for unit, p in zip(step.units, step.p, strict=True)
        ]
        return pd.DataFrame(rows, columns=["action", "term", "p"])

    @property
    def heuristic_shrinkage(self) -> float:
        """(LR chi-square - df) / LR chi-square of the model with all candidates; at least 0."""
        regression = self._development
        test = regression.fitter.ratio_test(ONLY, regression.full, regression.null)
        return float(heuristic_shrinkage(test.statistic, test.df)[0])

    def predict(self, data: Any) -> pd.Series:
        """Each row's risk, on the data's index. It is NaN where a predictor is missing.

        >>> risks = model.predict(new_patients)
        """
        table = as_table(data)
        linear = self._equation.linear(self._equation.terms.values_in(table), len(table))
        return pd.Series(expit(linear), table.index, name="risk")

    def _describe(self) -> Document:
        title = f"Logistic model for {self._equation.response.name}"
        return Document("logistic", title, describing.model_sections(self))
