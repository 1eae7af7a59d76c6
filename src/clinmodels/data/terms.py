"""A model's terms with their levels and knots fixed: all that is needed to make its columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from clinmodels.data.cells import level_name
from clinmodels.data.expressions import Expression, Values, check_numeric
from clinmodels.data.formula import Formula, Part
from clinmodels.data.limits import LARGEST
from clinmodels.data.tables import row_name
from clinmodels.data.variables import Variable, check_size
from clinmodels.errors import DataError, FormulaError, listing
from clinmodels.numerics.arrays import Batch, Mask
from clinmodels.numerics.splines import default_knots, restricted_cubic

MOST_LEVELS = 200
MOST_PARAMETERS = 1000


@dataclass(frozen=True)
class Component:
    """A main effect, or one side of an interaction."""

    name: str
    subject: str  # the column or calculation beneath any spline
    expression: Expression
    knots: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()  # of a factor, the reference first
    codes: tuple[float, ...] = ()
    all_levels: bool = False  # the reference has a column too

    @property
    def column_names(self) -> list[str]:
        if self.levels:
            return [f"{self.subject}[{level}]" for level in self.levels[not self.all_levels :]]
        return [self.subject + "'" * order for order in range(max(len(self.knots) - 1, 1))]

    def columns(self, values: Values) -> list[Batch]:
        value = self.expression.evaluate(values)
        if self.levels:
            return [(value == code).astype(float) for code in self.codes[not self.all_levels :]]
        return restricted_cubic(value, self.knots) if self.knots else [value]


@dataclass(frozen=True)
class Term:
    """Columns that enter and leave a model together."""

    components: tuple[Component, ...]

    @property
    def name(self) -> str:
        return ":".join(component.name for component in self.components)

    @property
    def column_names(self) -> list[str]:
        cells = product(*(component.column_names for component in reversed(self.components)))
        return [":".join(reversed(cell)) for cell in cells][self._redundant :]

    @property
    def variables(self) -> tuple[str, ...]:
        names = (name for part in self.components for name in part.expression.columns)
        return tuple(dict.fromkeys(names))

    def columns(self, values: Values) -> list[Batch]:
        cells = product(*(component.columns(values) for component in reversed(self.components)))
        return [reduce(np.multiply, cell) for cell in cells][self._redundant :]

    def holds(self, other: "Term") -> bool:
        """Whether this is an interaction that needs the other term in the model."""
        wider = len(self.components) > len(other.components)
        return wider and _subjects(other.components) < _subjects(self.components)

    @property
    def _redundant(self) -> int:
        """A column for every cell of a table would repeat the intercept, so the first has none."""
        return int(all(component.all_levels for component in self.components))


@dataclass(frozen=True)
class Terms:
    terms: tuple[Term, ...]
    variables: tuple[Variable, ...]

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms)

    def __len__(self) -> int:
        return len(self.terms)

    @property
    def names(self) -> list[str]:
        return [term.name for term in self]

    @property
    def column_names(self) -> list[str]:
        return [name for term in self for name in term.column_names]

    @property
    def membership(self) -> Mask:
        """(terms, columns): which columns are each term's."""
        widths = [len(term.column_names) for term in self]
        return np.repeat(np.eye(len(self), dtype=bool), widths, axis=1)

    def only(self, kept: Iterable[bool]) -> "Terms":
        terms = tuple(term for term, keep in zip(self, kept, strict=True) if keep)
        used = {name for term in terms for name in term.variables}
        return Terms(terms, tuple(v for v in self.variables if v.name in used))

    def columns(self, values: Values) -> Iterator[Batch]:
        """Each column in turn, in the shape of the values."""
        for term in self:
            yield from term.columns(values)

    def values_in(self, data: pd.DataFrame) -> Values:
        """The predictors of new rows, checked."""
        values = {variable.name: variable.values_in(data) for variable in self.variables}
        for term in self:
            for component in term.components:
                check_computable(component, values, data)
        return values


def learn_terms(formula: Formula, variables: Mapping[str, Variable], values: Values) -> Terms:
    """Fix the levels and knots from the rows that the model will use."""
    seen = {name: variables[name].seen_in(values[name]) for name in formula.columns}
    present = {_subjects(parts) for parts in ((), *formula.terms)}
    terms = []
    for parts in formula.terms:
        # As in R, a factor drops its reference level only where the rest of the term is a term.
        components = [
            _component(part, variables, seen, values, _subjects(parts) - {part.subject} in present)
            for part in parts
        ]
        if prod(len(component.column_names) for component in components) > MOST_PARAMETERS:
            raise _too_wide()
        terms.append(Term(tuple(components)))
    learned = Terms(tuple(terms), tuple(seen.values()))
    if len(learned.column_names) > MOST_PARAMETERS:
        raise _too_wide()
    for names in (learned.names, ["Intercept", *learned.column_names]):
        if repeated := [name for place, name in enumerate(names) if name in names[:place]]:
            raise FormulaError(f"The formula has {repeated[0]!r} in two of its terms. Keep one.")
    return learned


def check_computable(
    part: Part | Component, values: Values, data: pd.DataFrame, among: Mask | bool = True
) -> None:
    """Refuse rows where, say, log(0) would otherwise pass for a missing value."""
    expression = part.expression
    if expression.column is not None:
        return
    result = expression.evaluate(values)
    valid = np.isin(result, part.codes) if isinstance(part, Component) and part.codes else None
    wrong = among & ~(np.abs(result) <= LARGEST if valid is None else valid)
    for name in expression.columns:
        wrong &= ~np.isnan(values[name])
    if wrong.any():
        row = int(wrong.argmax())
        inputs = listing(
            f"{name} is {level_name(values[name][row])}" for name in expression.columns
        )
        problem = "cannot be computed" if valid is None else "has a level new to the model"
        if valid is None and np.isfinite(result[row]):
            problem = "is too large to work with"
        raise DataError(f"{part.subject} {problem} in {row_name(data, row)}, where {inputs}.")


def _component(
    part: Part,
    variables: Mapping[str, Variable],
    seen: Mapping[str, Variable],
    values: Values,
    contrasts: bool,
) -> Component:
    expression = part.expression.bind(variables)
    value = expression.evaluate(values)
    value = value[~np.isnan(value)]
    check_size(value, part.subject)
    if part.spline is not None:
        check_numeric(expression, variables)
        return Component(part.name, part.subject, expression, knots=_knots(part, value))
    factor = seen.get(part.name) if expression.column is not None else None
    if part.categorical and (factor is None or factor.levels is None):
        codes = tuple(np.unique(value).tolist())
        factor = Variable(part.name, "", tuple(map(level_name, codes)), codes, coded=True)
    if factor is None or factor.levels is None:
        check_numeric(expression, variables)
        return Component(part.name, part.subject, expression)
    if len(factor.levels) > MOST_LEVELS:
        raise DataError(
            f"Column {part.name!r} has {len(factor.levels):,} different values, such as "
            f"{factor.levels[0]!r}, and a factor may have {MOST_LEVELS}. Is it an identifier?"
        )
    if len(factor.levels) < 2:
        raise DataError(
            f"{part.name!r} is {factor.levels[0]!r} in every row used, so it cannot predict "
            "anything. Take it out of the formula."
        )
    reference = factor.codes[0] if part.reference is None else factor.code_of(part.reference)
    codes = (reference, *(code for code in factor.codes if code != reference))
    levels = tuple(map(factor.level_of, codes))
    return Component(part.name, part.subject, expression, (), levels, codes, not contrasts)


def _knots(part: Part, value: Batch) -> tuple[float, ...]:
    if isinstance(part.spline, tuple):
        return part.spline
    assert part.spline is not None
    distinct = len(pd.unique(value))
    if distinct < part.spline:
        raise DataError(
            f"{part.name} needs {part.spline} different values, but {part.subject} has only "
            f"{distinct}. Use fewer knots, or C({part.subject})."
        )
    return tuple(default_knots(value, part.spline).tolist())


def _subjects(parts: Sequence[Part | Component]) -> frozenset[str]:
    return frozenset(part.subject for part in parts)


def _too_wide() -> FormulaError:
    return FormulaError(f"The model would have more than {MOST_PARAMETERS:,} parameters.")
