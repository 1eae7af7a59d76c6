"""Repeated measures as a row for each subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clinmodels.data.expressions import Values
from clinmodels.data.formula import Formula
from clinmodels.data.rows import RowAccount, complete_rows
from clinmodels.data.terms import Terms, learn_terms
from clinmodels.data.variables import Variable
from clinmodels.errors import DataError
from clinmodels.numerics.arrays import Batch, Indices, Mask, Matrix, Vector

MOST_COVARIATES = 30


@dataclass(frozen=True)
class Panel:
    waves: tuple[str, ...]  # in order of time
    times: Vector
    outcomes: Matrix  # (subjects, waves), NaN where missing
    formula: Formula  # of the covariates
    variables: Mapping[str, Variable]
    values: Values  # the covariates' columns, and any others that were asked for
    account: RowAccount
    outcome_label: str = "Outcome"
    time_label: str = "Time"

    def __len__(self) -> int:
        return len(self.outcomes)

    def take(self, subjects: Indices | Mask) -> "Panel":
        values = {name: column[subjects] for name, column in self.values.items()}
        return replace(self, outcomes=self.outcomes[subjects], values=values)

    def ordered(self) -> "Panel":
        """Sorted by their values, so that no random draw depends on the order of the rows."""
        return self.take(np.lexsort([*self.values.values(), *self.outcomes.T[::-1]]))

    def complete(self, also: Sequence[str] = ()) -> "Panel":
        """The subjects who have every wave, every covariate and the `also` columns."""
        needed = dict(zip(self.waves, self.outcomes.T, strict=True))
        needed |= {name: self.values[name] for name in (*self.formula.columns, *also)}
        kept, account = complete_rows(pd.DataFrame(index=range(len(self))), needed)
        account = replace(self.account, used=account.used, missing=account.missing)
        return replace(self.take(kept), account=account)

    def informative(self) -> "Panel":
        """The subjects who have any wave or covariate at all."""
        columns = [self.outcomes, *(self.values[name] for name in self.formula.columns)]
        kept = ~np.isnan(np.column_stack(columns)).all(axis=1)
        if kept.all():
            return self
        missing = {"every value": int((~kept).sum())}
        account = replace(self.account, used=int(kept.sum()), missing=missing)
        return replace(self.take(kept), account=account)

    def terms(self) -> Terms:
        for name in self.formula.columns:
            if np.isnan(self.values[name]).all():
                raise DataError(f"Covariate {name!r} has no values. Leave it out.")
        terms = learn_terms(self.formula, self.variables, self.values)
        if len(terms.column_names) > MOST_COVARIATES:
            raise DataError(
                f"The covariates make {len(terms.column_names):,} columns, and a growth model may "
                f"have {MOST_COVARIATES}. Use fewer, or merge their levels."
            )
        return terms


def joint_columns(terms: Terms, values: Values, outcomes: Batch) -> Batch:
    """(..., subjects, covariates + waves), NaN where missing."""
    columns = []
    for term in terms:
        gaps = np.logical_or.reduce([np.isnan(values[name]) for name in term.variables])
        columns += [np.where(gaps, np.nan, column)[..., None] for column in term.columns(values)]
    return np.concatenate([*columns, outcomes], axis=-1)
