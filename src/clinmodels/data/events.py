"""An outcome with two values, and which of them is the event."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.cells import NO, YES, level_name
from clinmodels.data.expressions import Expression
from clinmodels.data.formula import Part
from clinmodels.data.tables import fold
from clinmodels.data.terms import check_computable
from clinmodels.data.variables import Variable, read_variable
from clinmodels.errors import DataError, listing, option
from clinmodels.numerics.arrays import Vector


@dataclass(frozen=True)
class Event:
    """How to read the outcome of any table as 1 (the event), 0 or NaN."""

    part: Part
    variables: tuple[Variable, ...]
    levels: tuple[str, str]  # the non-event, then the event
    codes: tuple[float, float]

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def label(self) -> str:
        return self.variables[0].label if self.part.expression.column is not None else ""

    def stated(self, happened: bool = True) -> str:
        """Such as 'status = dead'."""
        return f"{self.name} = {self.levels[happened]}"

    def values_in(self, data: pd.DataFrame) -> Vector:
        values = {variable.name: variable.values_in(data) for variable in self.variables}
        check_computable(self.part, values, data)
        outcome = self.part.expression.evaluate(values)
        other = ~np.isin(outcome, self.codes) & ~np.isnan(outcome)
        if other.any():
            raise DataError(
                f"The outcome {self.name!r} should be {self.levels[0]} or {self.levels[1]}, but it "
                f"is also {level_name(outcome[other][0])}."
            )
        return np.where(np.isnan(outcome), np.nan, outcome == self.codes[1])


def learn_event(outcome: Part | str, data: pd.DataFrame, event: object = None) -> Event:
    """The outcome is a formula's left side, or the name of a column."""
    if isinstance(outcome, str):
        name = read_variable(data, outcome)[0].name
        outcome = Part(name, Expression("column", value=name), subject=name)
    read = [read_variable(data, name, outcome.categorical) for name in outcome.expression.columns]
    variables = {variable.name: variable for variable, _ in read}
    part = outcome.bound(variables)
    values = part.expression.evaluate({variable.name: values for variable, values in read})
    codes = np.sort(pd.unique(values[~np.isnan(values)])).tolist()

    variable = variables[part.name] if part.expression.column is not None else Variable(part.name)
    if len(codes) != 2:
        raise _not_binary(variable, codes)
    pair = Variable(
        part.name,
        levels=tuple(map(variable.level_of, codes)),
        codes=tuple(codes),
        coded=variable.coded or variable.levels is None,
    )
    code = _evident_event(pair) if event is None else _named_event(pair, event)
    ordered = (codes[0], code) if code == codes[1] else (codes[1], code)
    levels = (pair.level_of(ordered[0]), pair.level_of(ordered[1]))
    kept = tuple(
        variable.seen_in(values) if variable.levels else variable for variable, values in read
    )
    return Event(part, kept, levels, ordered)


def _named_event(pair: Variable, event: object) -> float:
    if isinstance(event, bool | np.bool_) and pair.coded:
        event = int(event)
    return pair.code_of(event)


def _evident_event(pair: Variable) -> float:
    """The event where the coding tells, by 0/1 or yes/no, and never by the order of levels."""
    first, second = levels = [pair.level_of(code) for code in pair.codes]
    votes = {1.0} if pair.coded and pair.codes == (0.0, 1.0) else set()
    for yes, no in (levels, levels[::-1]):
        if fold(yes) in YES and fold(no) in NO:
            votes.add(pair.code_of(yes))
    if len(votes) != 1:
        raise DataError(
            f"The outcome {pair.name!r} is {first!r} or {second!r}, and its coding doesn't tell "
            "which is the event. Name it, as in "
            f"{option(f'event={second!r}', f'--event {second!r}')}."
        )
    return votes.pop()


def _not_binary(variable: Variable, codes: list[float]) -> DataError:
    levels = [variable.level_of(code) for code in codes[:7]]
    if not codes:
        return DataError(f"The outcome {variable.name!r} is missing in every row.")
    if len(codes) == 1:
        return DataError(
            f"The outcome {variable.name!r} is {levels[0]} in every row. It needs two values: "
            "some patients with the event and some without."
        )
    last = levels[-1] if variable.levels is None else f'"{levels[-1]}"'
    shown = listing(levels) if len(codes) <= 6 else ", ".join(levels[:4]) + ", ..."
    test = f"== {last}" if len(codes) <= 6 or variable.levels else f">= {last}"
    return DataError(
        f"The outcome {variable.name!r} must be binary, but it has {len(codes):,} values "
        f"({shown}). "
        f"Recode it, or state the event in the formula, as in I({variable.name} {test}) ~ ..."
    )
