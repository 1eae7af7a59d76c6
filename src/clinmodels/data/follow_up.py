"""A time to an event: how long each patient was followed, and whether the event ended it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.cells import level_name
from clinmodels.data.events import Event, learn_event, part_of
from clinmodels.data.formula import Part
from clinmodels.data.tables import row_name
from clinmodels.data.terms import check_computable
from clinmodels.data.variables import Variable, numbers_of, read_variable
from clinmodels.errors import DataError, OptionError, is_number, option
from clinmodels.numerics.arrays import Vector

_ROUNDING = 1e-11  # relative to the longest time


@dataclass(frozen=True)
class FollowUp:
    """How to read the times and the events of any table."""

    time: Part
    variables: tuple[Variable, ...]  # those of the time
    event: Event

    @property
    def name(self) -> str:
        return f"Surv({self.time.name}, {self.event.name})"

    @property
    def label(self) -> str:
        """For an axis of time."""
        own = self.variables[0].label if self.time.expression.column is not None else ""
        return own or self.time.name

    def values_in(self, data: pd.DataFrame) -> tuple[Vector, Vector]:
        """The times, and 1 for the event or 0 for censoring. Each is NaN where it is missing."""
        values = {variable.name: variable.values_in(data) for variable in self.variables}
        check_computable(self.time, values, data)
        time = self.time.expression.evaluate(values)
        if (negative := np.flatnonzero(time < 0)).size:
            others = f" and negative in {len(negative) - 1:,} more" if len(negative) > 1 else ""
            raise DataError(
                f"The time {self.time.name!r} is {level_name(time[negative[0]])} in "
                f"{row_name(data, negative[0])}{others}. Follow-up cannot be negative: correct "
                "it, or leave it empty."
            )
        return _with_ties(time), self.event.values_in(data)


def learn_follow_up(
    time: Part | str, status: Part | str, data: pd.DataFrame, event: object = None
) -> FollowUp:
    """From the two sides of Surv(time, status), or the names of two columns."""
    part = part_of(time, data)
    if not part.expression.columns:
        raise DataError(f"The time must come from a column, but it is {part.name}.")
    if part.expression.column is not None:
        numbers_of(data, part.expression.column)
    variables = {name: read_variable(data, name)[0] for name in part.expression.columns}
    happened = learn_event(status, data, event, censored=True)
    follow_up = FollowUp(part.bound(variables), tuple(variables.values()), happened)
    times, events = follow_up.values_in(data)
    if not (events[~np.isnan(times)] == 1).any():
        raise DataError(
            f"No row has both the event ({happened.stated()}) and a time in {part.name!r}. "
            "A model of the time to an event needs some events."
        )
    return follow_up


def check_horizon(time: Vector, horizon: object) -> None:
    """Refuse a horizon at which these rows say nothing of the risk."""
    name = option("horizon", "--horizon")
    if not (is_number(horizon) and horizon > 0):
        raise OptionError(f"{name} must be a positive time, not {horizon!r}.")
    longest = np.fmax.reduce(time, initial=0)
    if float(horizon) > longest * (1 + _ROUNDING):
        raise OptionError(
            f"The horizon, {float(horizon):.15g}, is past the longest follow-up, {longest:.15g}. "
            f"Choose an earlier {name}, in the same unit as the times."
        )


def snapped_to(horizon: float, time: Vector) -> Vector:
    """Times that miss the horizon only by rounding, made equal to it."""
    return np.where(np.abs(time - horizon) <= _ROUNDING * time.max(), horizon, time)


def _with_ties(time: Vector) -> Vector:
    """Times that differ only by rounding, as differences of two ages do, made equal."""
    grain = _ROUNDING * np.fmax.reduce(time, initial=0)
    distinct, places = np.unique(time, return_inverse=True)
    new = ~(np.diff(distinct, prepend=-np.inf) <= grain)
    return distinct[new][new.cumsum() - 1][places]
