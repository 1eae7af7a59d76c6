"""An outcome with two values, and which of them is the event."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.cells import level_name
from clinmodels.data.expressions import Expression
from clinmodels.data.formula import Part
from clinmodels.data.spellings import NO, YES, level_key
from clinmodels.data.terms import check_computable
from clinmodels.data.variables import Variable, read_variable
from clinmodels.errors import DataError, listing, option
from clinmodels.numerics.arrays import Vector

_CONDITIONS = ("==", "!=", "<", "<=", ">", ">=", "and", "or", "not")


@dataclass(frozen=True)
class Event:
    """How to read the outcome of any table as 1 (the event), 0 or NaN."""

    part: Part
    variables: tuple[Variable, ...]
    levels: tuple[str, str]  # the non-event, then the event
    codes: tuple[float, float]
    also_censored: tuple[float, ...] = ()  # further codes of a status that are not the event

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def label(self) -> str:
        return self.variables[0].label if self.part.expression.column is not None else ""

    def stated(self, happened: bool = True) -> str:
        """Such as 'status = dead'."""
        level = self.levels[happened]
        if self.part.expression.kind in _CONDITIONS:
            return self.name if level == "1" else f"not ({self.name})"
        return f"{self.name} = {level}"

    def values_in(self, data: pd.DataFrame) -> Vector:
        values = {variable.name: variable.values_in(data) for variable in self.variables}
        check_computable(self.part, values, data)
        outcome = self.part.expression.evaluate(values)
        other = ~np.isin(outcome, self.codes + self.also_censored) & ~np.isnan(outcome)
        if other.any():
            raise DataError(
                f"The outcome {self.name!r} should be {' or '.join(dict.fromkeys(self.levels))}, "
                f"but it is also {level_name(outcome[other][0])}."
            )
        return np.where(np.isnan(outcome), np.nan, outcome == self.codes[1])


def part_of(outcome: Part | str, data: pd.DataFrame) -> Part:
    """A formula's left side as it is, or the name of a column as one."""
    if not isinstance(outcome, str):
        return outcome
    name = read_variable(data, outcome)[0].name
    return Part(name, Expression("column", value=name), subject=name)


def learn_event(
    outcome: Part | str, data: pd.DataFrame, event: object = None, censored: bool = False
) -> Event:
    """The status of a `censored` time may be all events, or have more values than the one named."""
    outcome = part_of(outcome, data)
    read = [read_variable(data, name, outcome.categorical) for name in outcome.expression.columns]
    variables = {variable.name: variable for variable, _ in read}
    part = outcome.bound(variables)
    values = part.expression.evaluate({variable.name: values for variable, values in read})
    codes = np.sort(pd.unique(values[~np.isnan(values)])).tolist()

    variable = variables[part.name] if part.expression.column is not None else Variable(part.name)
    if censored and len(codes) == 1:
        codes = _with_censoring(variable, codes[0])
    if (
        censored
        and len(codes) == 1
        and event is None
        and level_key(variable.level_of(codes[0])) in YES
    ):
        event = variable.level_of(codes[0])
    if len(codes) != 2 and not (censored and codes and event is not None):
        raise _not_status(variable, codes) if censored and codes else _not_binary(variable, codes)
    seen = Variable(
        part.name,
        levels=tuple(map(variable.level_of, codes)),
        codes=tuple(codes),
        coded=variable.coded or variable.levels is None,
    )
    code = _evident_event(seen) if event is None else _named_event(seen, event)
    others = [other for other in codes if other != code] or [code]
    levels = (listing(map(seen.level_of, others), last="or"), seen.level_of(code))
    kept = tuple(own.seen_in(values) if own.levels else own for own, values in read)
    if part.expression.column is not None and variable.levels:
        kept = (variable.seen_in(np.array(codes)),)
    return Event(part, kept, levels, (others[0], code), tuple(others[1:]))


def _with_censoring(variable: Variable, only: float) -> list[float]:
    """Both codes of a status that has one value here, if its coding tells the other."""
    if variable.levels is None:
        return [0.0, 1.0] if only in (0, 1) else [only]
    return sorted(variable.codes) if len(variable.codes) == 2 else [only]


def _named_event(pair: Variable, event: object) -> float:
    if isinstance(event, bool | np.bool_) and pair.coded:
        event = int(event)
    return pair.code_of(event)


def _evident_event(pair: Variable) -> float:
    """The event where the coding tells, by 0/1 or yes/no, and never by the order of levels."""
    first, second = levels = [pair.level_of(code) for code in pair.codes]
    votes = {1.0} if pair.coded and pair.codes == (0.0, 1.0) else set()
    for yes, no in (levels, levels[::-1]):
        if level_key(yes) in YES and level_key(no) in NO:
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
        f"({shown}). Recode it, or state the event in the formula, as in I({variable.name} {test}) "
        "~ ..."
    )


def _not_status(variable: Variable, codes: list[float]) -> DataError:
    levels = [variable.level_of(code) for code in codes[:7]]
    last = levels[-1] if variable.levels is None else repr(levels[-1])
    remedy = option(f"event={last}", f"--event {last}")
    if len(codes) == 1:
        return DataError(
            f"The status {variable.name!r} is {levels[0]} in every row. If that is the event, say "
            f"so with {remedy}; if not, there are no events to model."
        )
    if len(codes) > 6:
        return DataError(
            f"The status {variable.name!r} has {len(codes):,} values ({', '.join(levels[:4])}, "
            "...), where it should tell events from censoring. The order is Surv(time, status)."
        )
    return DataError(
        f"The status {variable.name!r} has {len(codes)} values ({listing(levels)}). Name the "
        f"event, as in {remedy}; the other values then count as censored."
    )
