"""What a model predicts: an event, or an event by a horizon."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.events import Event, learn_event
from clinmodels.data.follow_up import FollowUp, check_horizon, learn_follow_up, snapped_to
from clinmodels.data.formula import Formula, parse_formula
from clinmodels.errors import FormulaError
from clinmodels.measures.binary import BinaryOutcome
from clinmodels.measures.outcomes import Outcome
from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.numerics.arrays import Vector

Response = Event | FollowUp


@dataclass(frozen=True)
class Unread:
    """The outcome of a published model, whose coding only a table can tell."""

    name: str  # the formula's left side
    event: str | None = None


def learn_response(formula: Formula, data: pd.DataFrame, event: object) -> Response:
    if len(formula.outcomes) > 1:
        raise FormulaError("A risk model has one outcome, but the formula names several.")
    if formula.time is None:
        return learn_event(formula.outcomes[0], data, event)
    return learn_follow_up(formula.time, formula.outcomes[0], data, event)


def response_in(response: Response | Unread, data: pd.DataFrame) -> Response:
    if isinstance(response, Unread):
        return learn_response(parse_formula(f"{response.name} ~ 1", data), data, response.event)
    return response


def event_of(response: Response) -> Event:
    return response.event if isinstance(response, FollowUp) else response


def response_columns(response: Response, data: pd.DataFrame) -> dict[str, Vector]:
    """The time, if there is one, and then the events. They are NaN where missing."""
    if isinstance(response, FollowUp):
        names = (response.time.name, response.event.name)
        return dict(zip(names, response.values_in(data), strict=True))
    return {response.name: response.values_in(data)}


def outcome_of(columns: list[Vector], horizon: float | None) -> Outcome:
    """Without a horizon, a survival outcome takes the median follow-up, to two figures."""
    if len(columns) == 1:
        return BinaryOutcome(columns[0])
    time, events = columns
    if horizon is None:
        horizon = min(float(f"{np.median(time):.2g}") or np.inf, float(time.max()))
    check_horizon(time, horizon)
    return SurvivalOutcome(snapped_to(horizon, time), events, float(horizon))
