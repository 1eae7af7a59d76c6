"""The columns of an imputation model: how each is coded, and which cannot be imputed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinmodels.data.terms import Term
from clinmodels.data.variables import Variable
from clinmodels.errors import DataError
from clinmodels.numerics.arrays import Indices, Matrix, Vector

MOST_FIXED_LEVELS = 12  # a complete factor with more can get random intercepts instead
MOST_IMPUTED_LEVELS = 20
MOST_PREDICTOR_LEVELS = 60
MOST_PARAMETERS = 400


@dataclass(frozen=True)
class Column:
    name: str
    values: Vector
    codes: Vector | None  # those observed, in order; None for a number

    @cached_property
    def gaps(self) -> Indices:
        return np.flatnonzero(np.isnan(self.values))

    @cached_property
    def seen(self) -> Indices:
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def stand_in(self) -> float:
        """For a member that never observed the column. A constant can tell its models nothing."""
        return float(np.sort(self.values[self.seen])[len(self.seen) // 2])

    @property
    def levels(self) -> int:
        return 0 if self.codes is None else len(self.codes)

    @property
    def width(self) -> int:
        return max(self.levels - 1, 1)

    @cached_property
    def contrasts(self) -> Matrix:
        """(levels - 1, levels), orthonormal, so that a ridge treats every level alike."""
        order = np.arange(1, self.levels)[:, None]
        level = np.arange(self.levels)
        return ((level < order) - order * (level == order)) / np.sqrt(order * (order + 1))

    def level_of(self, values: Vector) -> Indices:
        assert self.codes is not None
        return np.searchsorted(self.codes, values)


def arrange(
    variables: Sequence[Variable], values: Mapping[str, Vector], two_as_levels: bool = False
) -> tuple[list[Column], Column | None]:
    """The columns, fewest gaps first, and apart from them the one that groups rows in centres.

    With `two_as_levels`, a number that takes just two values counts as a category.
    """
    columns = [_column(variable, values[variable.name], two_as_levels) for variable in variables]
    columns.sort(key=lambda column: len(column.gaps))
    factors = [c for c in columns if c.levels > MOST_FIXED_LEVELS and not c.gaps.size]
    centre = max(factors, key=lambda column: column.levels, default=None)
    return [column for column in columns if column is not centre], centre


def obstacles(variables: Sequence[Variable], values: Mapping[str, Vector]) -> dict[str, str]:
    """Why an imputation model cannot hold a column, for each that it cannot."""
    found = {}
    for column in arrange(variables, values)[0]:
        if not column.seen.size:
            found[column.name] = "has no observed value"
        elif column.gaps.size and column.levels > MOST_IMPUTED_LEVELS:
            found[column.name] = (
                f"has gaps and {column.levels:,} levels, where at most {MOST_IMPUTED_LEVELS} can "
                "be imputed"
            )
        elif column.levels > MOST_PREDICTOR_LEVELS:
            found[column.name] = (
                f"has {column.levels:,} levels, where only one column, such as the centre, may "
                f"have over {MOST_PREDICTOR_LEVELS}"
            )
    return found


def check_imputable(variables: Sequence[Variable], values: Mapping[str, Vector]) -> None:
    """Refuse, by name, what no imputation model can hold."""
    columns, _ = arrange(variables, values)
    if not any(column.gaps.size for column in columns):
        return
    for name, obstacle in obstacles(variables, values).items():
        merge = "" if np.isnan(values[name]).all() else ", or merge levels"
        raise DataError(f"Cannot impute: column {name!r} {obstacle}. Leave it out{merge}.")
    width = sum(column.width for column in columns)
    if width > MOST_PARAMETERS:
        raise DataError(
            f"The imputation model would have {width:,} predictors, counting each level, and the "
            f"limit is {MOST_PARAMETERS}. Choose fewer columns."
        )


def is_plain(term: Term) -> bool:
    """Whether it is one column as it stands, which an imputation model then holds already."""
    first, *others = term.components
    return not others and not first.knots and first.expression.column is not None


def _column(variable: Variable, values: Vector, two_as_levels: bool) -> Column:
    if variable.levels is None and not two_as_levels:
        return Column(variable.name, values, None)
    codes = np.unique(values[~np.isnan(values)])
    categorical = len(codes) == 2 if variable.levels is None else len(codes) > 1
    return Column(variable.name, values, codes if categorical else None)
