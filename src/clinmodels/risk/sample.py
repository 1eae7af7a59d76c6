"""The development rows, as arrays ready to fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.data.events import Event
from clinmodels.data.expressions import Values
from clinmodels.data.formula import Formula
from clinmodels.data.rows import RowAccount, complete_rows
from clinmodels.data.terms import Terms, check_computable, learn_terms
from clinmodels.data.variables import read_variable
from clinmodels.errors import DataError
from clinmodels.measures.binary import BinaryOutcome
from clinmodels.measures.outcomes import Outcome
from clinmodels.numerics.arrays import Batch, Indices, Vector
from clinmodels.numerics.designs import SharedDesign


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
    data: pd.DataFrame  # as given
    rows: Indices  # the positions of the rows used
    account: RowAccount
    response: Event
    outcome: Outcome
    terms: Terms
    values: Values

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def design(self) -> SharedDesign:
        return self._standardised[0]

    @property
    def scaling(self) -> Scaling:
        return self._standardised[1]

    @cached_property
    def _standardised(self) -> tuple[SharedDesign, Scaling]:
        width = len(self.terms.column_names)
        columns = np.ones((1 + width, len(self)))
        centre, scale = np.zeros(width), np.zeros(width)
        for place, raw in enumerate(self.terms.columns(self.values)):
            centre[place] = raw.mean()
            column = np.subtract(raw, centre[place], out=columns[1 + place])
            largest = np.abs(column).max()
            constant = largest <= 1e-13 * abs(centre[place])
            scale[place] = np.inf if constant else largest * (column / largest).std()
            column /= scale[place]
        return SharedDesign(columns), Scaling(centre, scale)


def build_sample(formula: Formula, data: pd.DataFrame, response: Event) -> Sample:
    """The rows that are complete on the outcome and on every candidate."""
    parts = [part for term in formula.terms for part in term]
    factors = {part.expression.column for part in parts if part.categorical}
    read = {name: read_variable(data, name, name in factors) for name in formula.columns}
    variables = {name: variable for name, (variable, _) in read.items()}
    values = {name: column for name, (_, column) in read.items()}
    events = response.values_in(data)
    complete, account = complete_rows(data, {response.name: events, **values})
    for part in parts:
        check_computable(part.bound(variables), values, data, complete)
    rows = np.flatnonzero(complete)
    if account.left_out:
        events, values = events[rows], {name: column[rows] for name, column in values.items()}
    if events.min() == events.max():
        raise DataError(
            f"Every complete row has {response.stated(bool(events[0]))}, so there is nothing to "
            f"predict. Rows used: {account}."
        )
    terms = learn_terms(formula, variables, values)
    # pandas copies on write, so this is private without costing memory.
    return Sample(
        data.copy(deep=False), rows, account, response, BinaryOutcome(events), terms, values
    )
