"""A risk model as a form."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from clinmodels.calculators.forms import Field, Form, Labels, range_text, rounded_range
from clinmodels.data.follow_up import FollowUp
from clinmodels.data.formula import parse_formula
from clinmodels.data.terms import Term
from clinmodels.data.variables import Variable
from clinmodels.document import cells
from clinmodels.errors import plural
from clinmodels.risk.equation import Equation
from clinmodels.risk.models.record import Record
from clinmodels.risk.models.regression import RegressionModel
from clinmodels.risk.open_levels import OTHER, REFERENCE
from clinmodels.risk.responses import Unread, event_of
from clinmodels.risk.saved import at_horizons

_UNNAMED = {REFERENCE: "None of these (the reference level)", OTHER: "None of these"}


def risk_form(model: RegressionModel, labels: Labels, horizons: Sequence[float]) -> Form:
    equation = at_horizons(model._predictor, horizons if model.horizon else ())
    fields = [_field(variable, labels) for variable in equation.terms.variables]
    centre = None
    if equation.effects and equation.centres:
        effects = equation.effects.effects[0].tolist()
        centre = {"field": len(fields), "effects": [*effects, 0.0]}
        fields.append(_centre_field(equation.centres, labels))
    event = _event(equation, labels)
    numbers = {
        "family": equation.family,
        "coefficients": equation.coefficients.tolist(),
        "terms": [_term(term) for term in equation.terms],
        "centre": centre,
        "risks": _risks(equation, event, labels),
    }
    return Form("risk", f"Risk of {event}", fields, numbers, _about(equation, model._record()))


def outcome_columns(model: RegressionModel) -> list[str]:
    """The outcome and any time, which can be given labels too."""
    return [name for name in _outcome_names(model._predictor) if name is not None]


def _field(variable: Variable, labels: Labels) -> Field:
    name, label = variable.name, labels.get(variable.name) or variable.label or variable.name
    if variable.levels:
        choices = list(zip(variable.codes, variable.levels, strict=True))
        if variable.levels[0] in _UNNAMED:
            choices = [*choices[1:], (variable.codes[0], _UNNAMED[variable.levels[0]])]
        return Field(name, label, choices=choices)
    if variable.limits is None:
        return Field(name, label)
    limits = rounded_range(*variable.limits, outwards=True)
    hint = f"{range_text(limits)} in the data"
    return Field(name, label, hint, limits=limits, signed=limits[0] < 0)


def _centre_field(centres: Variable, labels: Labels) -> Field:
    names = [*(centres.levels or ()), "Other (not in this list)"]
    label = labels.get(centres.name) or centres.label or centres.name
    return Field(centres.name, label, choices=list(enumerate(names)))


def _term(term: Term) -> dict[str, Any]:
    parts = [{**asdict(part), "inputs": part.expression.columns} for part in term.components]
    return {"components": parts, "width": len(term.column_names)}


def _outcome_names(equation: Equation) -> tuple[str, str | None]:
    response = equation.response
    if isinstance(response, Unread):
        formula = parse_formula(f"{response.name} ~ 1")
        return formula.outcomes[0].name, formula.time.name if formula.time else None
    return event_of(response).name, response.time.name if isinstance(response, FollowUp) else None


def _event(equation: Equation, labels: Labels) -> str:
    """Any event but a plain 1 is spelled out, so that no label can hide which it is."""
    response, name = equation.response, _outcome_names(equation)[0]
    if isinstance(response, Unread):
        own, level = name, response.event or "1"
    else:
        event = event_of(response)
        own, level = event.label or name, event.levels[1]
    if level == "1":
        return labels.get(name, own)
    return f"{labels[name]} ({name} = {level})" if name in labels else f"{own} = {level}"


def _risks(equation: Equation, event: str, labels: Labels) -> list[dict[str, Any]]:
    """Each risk to show, with the multiple of the baseline hazard that holds for it."""
    hazard, response, name = equation.hazard, equation.response, _outcome_names(equation)[1]
    if hazard is None or name is None:
        return [{"label": f"Risk of {event}", "multiple": 1.0}]
    time = labels.get(name) or (response.label if isinstance(response, FollowUp) else name)
    return [
        {"label": f"Risk of {event} by time {cells.exact(when)} ({time})", "multiple": multiple}
        for when, multiple in zip(hazard.times.tolist(), hazard.multiples.tolist(), strict=True)
    ]


def _about(equation: Equation, record: Record) -> list[str]:
    family = equation.family
    if record.n is None or record.events is None:
        origin = f"A {record.origin} {family} model."
    else:
        origin = (
            f"A {family} model, {record.origin} on {plural(record.n, 'patient')} with "
            f"{plural(record.events, 'event')}."
        )
    about = [origin, f"Its terms: {', '.join(equation.terms.names) or 'none'}."]
    if any(not (variable.levels or variable.limits) for variable in equation.terms.variables):
        about.append(
            "The ranges of its data are not known, so no value is flagged. Take care to use the "
            "units of the paper."
        )
    return about
