"""What a risk model says about itself."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinmodels.data.terms import Terms
from clinmodels.document import cells
from clinmodels.document.blocks import (
    NAME,
    Block,
    Column,
    Fact,
    Facts,
    Paragraph,
    Row,
    Section,
    Table,
)
from clinmodels.errors import listing
from clinmodels.risk.fits import Development
from clinmodels.risk.inference import INTERVAL_NAMES

if TYPE_CHECKING:
    from clinmodels.risk.model import RiskModel

_ACTIONS = {"screen": "screened out", "drop": "dropped", "add": "added"}


def model_sections(model: "RiskModel") -> list[Section]:
    development = model._development
    sections = [data_section(development)]
    selected = development.recipe.select is not None
    if selected:
        full = _coefficient_blocks(
            "full_coefficients", model.full_coefficients, development.sample.terms
        )
        sections.append(Section("Full model, with all candidates", full))
        sections.append(Section("Selection", [_path(model.steps)]))
    blocks = _coefficient_blocks("coefficients", model.coefficients, model._equation.terms)
    note = f"Intervals are {INTERVAL_NAMES[model._intervals]}; z and p are Wald's."
    if selected:
        note += " They take no account of the selection, so they are too sure."
    hidden = Facts([Fact("terms", model.terms), Fact("log_likelihood", model.log_likelihood)])
    return [
        *sections,
        Section("Final model" if selected else "Model", [*blocks, Paragraph(note), hidden]),
    ]


def data_section(development: Development) -> Section:
    """The rows, the outcome and how each predictor was read, so that a miscoding shows."""
    sample, recipe = development.sample, development.recipe
    response, events = sample.response, int(sample.outcome.events.sum())
    label = f" ({response.label})" if response.label else ""
    parameters = len(sample.terms.column_names)
    per_parameter = min(events, len(sample) - events) / parameters if parameters else np.nan
    facts = [
        Fact("formula", recipe.formula),
        Fact("n", len(sample), "Rows", str(sample.account)),
        Fact("left_out", sample.account.left_out),
        Fact("missing", sample.account.missing),
        Fact("event", response.levels[1]),
        Fact(
            "events",
            events,
            "Event",
            f"{response.stated()}{label}, in {events:,} ({cells.percent(events / len(sample))})",
        ),
        Fact(
            "events_per_parameter",
            per_parameter,
            "Candidates" if parameters else None,
            f"{cells.plural(parameters, 'parameter')}, with {per_parameter:.1f} "
            f"{'events' if 2 * events <= len(sample) else 'non-events'} for each",
        ),
        Fact(
            "recipe", recipe.steps, "Recipe", "; ".join(recipe.steps) or "all terms, no selection"
        ),
    ]
    return Section("", [Facts(facts), predictor_table(sample.terms)])


def predictor_table(terms: Terms) -> Table:
    parts = {part.name: part for term in terms for part in term.components}
    rows = {}
    for variable in terms.variables:
        factor = parts.get(variable.name)
        if factor is not None and factor.levels:
            kind, values = (
                "category",
                listing([f"{factor.levels[0]} (reference)", *factor.levels[1:]], 5),
            )
        elif variable.levels is not None:
            kind, values = "category", listing(variable.levels, 5)
        else:
            kind, values = (
                "number",
                cells.span(*variable.limits, cells.exact) if variable.limits else "",
            )
        rows[variable.name] = (kind, values, variable.label)
    table = pd.DataFrame(list(rows.values()), list(rows), ["type", "values", "label"])
    shown = ["type", "values", *(["label"] if table["label"].any() else [])]
    return Table(
        "predictors", table, [cells.text_column(k.capitalize(), k) for k in shown], "Predictor"
    )


def _coefficient_blocks(key: str, table: pd.DataFrame, terms: Terms) -> list[Block]:
    splines = {part.name: part for term in terms for part in term.components if part.knots}
    # The exponential of an intercept, or of one column of a spline, is no patient's odds ratio.
    curved = [term for term in terms if any(part.knots for part in term.components)]
    bare = {"Intercept", *(name for term in curved for name in term.column_names)}

    def ratio(row: Row) -> str:
        return cells.ratio(row["ratio"]) if row[NAME] not in bare else ""

    def interval(row: Row) -> str:
        return cells.span(row["lower"], row["upper"], cells.ratio) if row[NAME] not in bare else ""

    columns = [
        cells.number_column("Coefficient", "estimate", cells.significant),
        cells.number_column("SE", "se", cells.significant),
        cells.number_column("z", "z", lambda z: cells.fixed(z, 2)),
        cells.number_column("p", "p", cells.p_value),
        Column("Odds ratio", ratio),
        Column("95% CI", interval),
    ]
    knots = [
        f"{part.name} has knots at {listing(map(cells.significant, part.knots), 10)}."
        for part in splines.values()
    ]
    return [Table(key, table, columns), Paragraph(" ".join(knots))]


def _path(steps: pd.DataFrame) -> Block:
    if steps.empty:
        return Facts([Fact("steps", [], "Steps", "none")])
    columns = [
        Column("Step", lambda row: _ACTIONS[row["action"]], numeric=False),
        cells.text_column("Term", "term"),
        cells.number_column("p", "p", cells.p_value),
    ]
    return Table("steps", steps, columns, stub=None)
