"""The public way to make a calculator."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from clinmodels.calculators.forms import Form, Labels
from clinmodels.calculators.page import render_calculator
from clinmodels.calculators.reference_forms import reference_form
from clinmodels.calculators.risk_forms import outcome_columns, risk_form
from clinmodels.document.files import PathLike, check_output, replacing
from clinmodels.errors import OptionError, as_given, as_list, option, suggestion
from clinmodels.reference.result import Reference
from clinmodels.risk.models.base import RiskModel
from clinmodels.risk.models.regression import RegressionModel

Item = RiskModel | Reference


def calculator(
    items: Item | Sequence[Item] | Mapping[str, Item],
    path: PathLike,
    *,
    title: str | None = None,
    labels: Labels | None = None,
    horizons: Iterable[float] | float = (),
) -> Path:
    """Write one offline web page that applies risk models or references to a patient.

    `items` is one of them, a list, or a mapping from the names that the page shows. `labels` gives
    columns the words and units that a clinician needs. A Cox model shows the risk at each horizon
    that it was saved with, or at its own, and at any further `horizons`. The page holds no patient
    rows and makes no network request.

    >>> model = cm.logistic("low ~ age + lwt + smoke", cm.example("lbw"))
    >>> page = cm.calculator(model, "risk.html", labels={"lwt": "Weight (lb)"})
    """
    target, named = check_output(path, (".html",)), _named(items)
    labels = _checked_labels({} if labels is None else labels)
    times = as_list(horizons)
    forms = [_form(item, name, labels, times) for name, item in named]
    models = [item for _, item in named if isinstance(item, RegressionModel)]
    if times and not any(model.horizon for model in models):
        raise OptionError(f"{option('horizons', '--horizons')} is for Cox models only.")
    columns = [field.name for form in forms for field in form.fields]
    columns += [name for model in models for name in outcome_columns(model)]
    if stray := [name for name in labels if name not in columns]:
        raise OptionError(
            f"There is a label for {stray[0]!r}, but the page has no such column. "
            + suggestion(stray[0], columns)
        )
    if not isinstance(title, str | None):
        raise OptionError(f"The title must be text, not {as_given(title)}.")
    heading = title or (forms[0].title if len(forms) == 1 else "Clinical calculators")
    content = render_calculator(heading, _told_apart(forms))
    with replacing(target) as scratch:
        scratch.write_bytes(content)
    return target


def _named(items: object) -> list[tuple[str | None, object]]:
    named: list[tuple[str | None, object]]
    if isinstance(items, Mapping):
        named = [(str(name), item) for name, item in items.items()]
    else:
        named = [(None, item) for item in (items if isinstance(items, list | tuple) else [items])]
    if not named:
        raise OptionError("A calculator needs at least one risk model or reference.")
    return named


def _checked_labels(labels: object) -> Labels:
    if not isinstance(labels, Mapping) or not all(
        isinstance(v, str) and v for v in labels.values()
    ):
        raise OptionError('Give each label as text, by column, as in {"age": "Age (years)"}.')
    return labels


def _form(item: object, name: str | None, labels: Labels, horizons: Sequence[float]) -> Form:
    match item:
        case RegressionModel():
            form = risk_form(item, labels, horizons)
        case Reference():
            form = reference_form(item, labels)
        case RiskModel():
            raise OptionError(
                "A classifier has no equation that a web page could compute. A calculator takes "
                "logistic and Cox models, and references."
            )
        case _:
            raise OptionError(
                "A calculator needs risk models or references, such as cm.logistic(), "
                f"cm.centiles() and cm.load() return, not {type(item).__name__}."
            )
    return replace(form, title=name or form.title)


def _told_apart(forms: Sequence[Form]) -> list[Form]:
    """Two models of one outcome would have the same title."""
    counts = Counter(form.title for form in forms)
    return [
        replace(form, title=f"{form.title} ({place})") if counts[form.title] > 1 else form
        for place, form in enumerate(forms, 1)
    ]
