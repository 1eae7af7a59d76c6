"""A reference as a form: the covariates are typed once, for all of its measures."""

import re
from dataclasses import asdict
from typing import Any

from scipy import special

from clinmodels.calculators.forms import Field, Form, Labels, range_text, rounded_range
from clinmodels.document import cells
from clinmodels.errors import listing
from clinmodels.reference.charts import Atlas, Measure, Quantity
from clinmodels.reference.curves import Grid
from clinmodels.reference.distribution import TAIL_RULES
from clinmodels.reference.result import Reference
from clinmodels.reference.scoring import IMPLAUSIBLE

_UNIT = re.compile(r"\((days|weeks|months|years)\)")


def reference_form(reference: Reference, labels: Labels) -> Form:
    atlas, fields = reference._atlas, []
    if by := atlas.by:
        label = labels.get(by.name) or by.label or by.name
        fields.append(Field(by.name, label, choices=list(enumerate(by.levels))))
    covariates = [_covariate(atlas, place, labels) for place in range(len(atlas.covariates))]
    measures = [_measure_field(measure, labels) for measure in atlas.measures]
    numbers = {
        "grouped": by is not None,
        "covariates": len(covariates),
        "implausible": IMPLAUSIBLE,
        "measures": [_measure(measure, reference._shown.centiles) for measure in atlas.measures],
    }
    names = [listing((each.label for each in part), 3) for part in (measures, covariates)]
    title = f"Centiles of {names[0]} by {names[1]}"
    return Form("centiles", title, [*fields, *covariates, *measures], numbers, _about(atlas))


def _label(quantity: Quantity, labels: Labels) -> str:
    return labels.get(quantity.name) or str(quantity)


def _covariate(atlas: Atlas, place: int, labels: Labels) -> Field:
    lows, highs = zip(*(chart.curves.ranges[place] for _, chart in atlas.chosen()), strict=True)
    quantity, hint = atlas.covariates[place], rounded_range(min(lows), max(highs), outwards=False)
    label = _label(quantity, labels)
    # A label meant for another form's age in years must not hide that a table's is in months.
    if (unit := _UNIT.search(quantity.label)) and unit[1] not in label.casefold():
        label += f", here in {unit[1]}"
    return Field(quantity.name, label, range_text(hint), signed=min(lows) < 0)


def _measure_field(measure: Measure, labels: Labels) -> Field:
    signed = any(chart.curves.model == "normal" for chart in measure.charts)
    return Field(measure.name, _label(measure.quantity, labels), signed=signed)


def _measure(measure: Measure, centiles: tuple[float, ...]) -> dict[str, Any]:
    limits = (measure.abnormal_below, measure.abnormal_above)
    drawn = sorted({*centiles, *(limit for limit in limits if limit is not None)})
    return {
        "below": limits[0],
        "above": limits[1],
        "lines": [
            {"centile": each, "z": float(special.ndtri(each / 100)), "limit": each in limits}
            for each in drawn
        ],
        "charts": [
            {
                "curves": asdict(chart.curves),
                "firstOnly": asdict(chart.first_only) if chart.first_only else None,
            }
            for chart in measure.charts
        ],
    }


def _about(atlas: Atlas) -> list[str]:
    about = list(atlas.notes)
    sizes = [sum(c.summary.n for c in measure.charts if c.summary) for measure in atlas.measures]
    if max(sizes):
        span = " to ".join(map(cells.count, sorted({min(sizes), max(sizes)})))
        about.append(f"Fitted to {span} measurements{' of each measure' * (len(sizes) > 1)}.")
    rules = {c.curves.tails for _, c in atlas.chosen() if isinstance(c.curves, Grid)}
    return about + [f"Scores follow {TAIL_RULES[rule]}." for rule in sorted(rules)]
