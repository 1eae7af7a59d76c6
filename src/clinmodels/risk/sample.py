"""The development rows, as arrays ready to fit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.data.clusters import Clusters
from clinmodels.data.expressions import Values
from clinmodels.data.formula import Formula
from clinmodels.data.terms import Terms, check_computable, learn_terms
from clinmodels.data.variables import read_variable
from clinmodels.errors import DataError, FormulaError, OptionError
from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.numerics.designs import Design, SharedDesign, StackedDesign
from clinmodels.risk.cohort import Cohort, gather
from clinmodels.risk.gaps import check_gaps
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.responses import Response


@dataclass(frozen=True)
class Scaling:
    """Fits see columns of mean 0 and SD 1, so that no tolerance depends on the user's units."""

    centre: Vector
    scale: Vector  # infinite for a constant column, which becomes 0

    def to_raw(self, own: int = 0) -> Batch:
        """The matrix that takes parameters, with a family's `own` at the end, to raw units."""
        width = 1 + len(self.scale)
        matrix = np.diag(np.concatenate([[1.0], 1 / self.scale, np.ones(own)]))
        matrix[0, 1:width] = -self.centre / self.scale
        return matrix


@dataclass(frozen=True)
class Sample:
    cohort: Cohort
    terms: Terms

    def __len__(self) -> int:
        return len(self.cohort)

    @property
    def width(self) -> int:
        return 1 + len(self.scaling.scale)

    @property
    def scaling(self) -> Scaling:
        return self._standardised[1]

    def design(self, values: Values) -> Design:
        """For the cohort's own values, or for a batch of completed ones."""
        shape = np.broadcast_shapes((len(self),), *(column.shape for column in values.values()))
        if len(shape) == 1:
            return self._standardised[0]
        columns = np.ones((shape[0], self.width, len(self)))
        for place, raw in enumerate(self.terms.columns(values)):
            columns[:, 1 + place] = (raw - self.scaling.centre[place]) / self.scaling.scale[place]
        if not np.isfinite(columns.sum()):
            name = self.terms.column_names[np.isfinite(columns).all(axis=(0, 2)).argmin() - 1]
            raise DataError(
                f"{name} cannot be computed from some imputed values. Add it to the table as a "
                "column, so that it is imputed itself."
            )
        return StackedDesign(columns)

    @cached_property
    def _standardised(self) -> tuple[SharedDesign, Scaling]:
        width = len(self.terms.column_names)
        columns = np.ones((1 + width, len(self)))
        centre, scale = np.zeros(width), np.zeros(width)
        values = dict(self.cohort.values)
        for name in self.cohort.gaps:  # only the rough size of each column matters here
            known = values[name][~np.isnan(values[name])]
            values[name] = np.where(
                np.isnan(values[name]), np.resize(known, len(self)), values[name]
            )
        for place, raw in enumerate(self.terms.columns(values)):
            centre[place] = raw.mean()
            column = np.subtract(raw, centre[place], out=columns[1 + place])
            largest = np.abs(column).max()
            constant = largest <= 1e-13 * abs(centre[place])
            scale[place] = np.inf if constant else largest * (column / largest).std()
            column /= scale[place]
        return SharedDesign(columns), Scaling(centre, scale)


def build_sample(
    recipe: Recipe, formula: Formula, data: pd.DataFrame, response: Response, horizon: float | None
) -> Sample:
    parts = [part for term in formula.terms for part in term]
    factors = {part.expression.column for part in parts if part.categorical}
    read = {name: read_variable(data, name, name in factors) for name in formula.columns}
    variables = {name: variable for name, (variable, _) in read.items()}
    values = {name: column for name, (_, column) in read.items()}
    cohort = gather(
        data,
        response,
        list(variables.values()),
        values,
        horizon=horizon,
        clusters=_clusters(recipe, formula, data),
        imputer=recipe.impute,
    )
    used = np.zeros(len(data), bool)
    used[cohort.rows] = True
    for part in parts:
        check_computable(part.bound(variables), values, data, used)
    if cohort.clusters is not None and len(cohort.clusters) < 2:
        raise DataError(
            f"Every row used has {recipe.cluster} = {cohort.clusters.names[0]!r}, and a model of "
            "centres needs two or more."
        )
    check_gaps(cohort)
    terms = learn_terms(formula, variables, cohort.values)
    return Sample(replace(cohort, terms=terms.terms), terms)


def _clusters(recipe: Recipe, formula: Formula, data: pd.DataFrame) -> Clusters | None:
    if recipe.cluster is None:
        return None
    if not isinstance(recipe.cluster, str):
        raise OptionError(f"cluster must be the name of a column, not {recipe.cluster!r}.")
    clusters = Clusters.read(data, recipe.cluster)
    outcomes = [name for part in formula.outcomes for name in part.expression.columns]
    if clusters.variable.name in (*formula.columns, *outcomes):
        raise FormulaError(
            f"Column {clusters.variable.name!r} names the centres, so take it out of the formula."
        )
    return clusters
