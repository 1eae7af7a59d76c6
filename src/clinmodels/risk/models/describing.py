"""What a regression model says about itself."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinmodels.data.terms import Terms
from clinmodels.document import cells
from clinmodels.document.blocks import (
    NAME,
    Block,
    Column,
    Document,
    Fact,
    Facts,
    Paragraph,
    Section,
    Table,
)
from clinmodels.errors import listing, plural
from clinmodels.risk.engine.replay import Regression
from clinmodels.risk.inference.coefficients import table_of
from clinmodels.risk.inference.contrasts import INTERVAL_NAMES
from clinmodels.risk.models.describing_data import data_section, predictor_table
from clinmodels.risk.models.formulae import equation_section
from clinmodels.risk.models.record import Record
from clinmodels.risk.penalties import Tuned

if TYPE_CHECKING:
    from clinmodels.risk.models.regression import RegressionModel

_ACTIONS = {"screen": "screened out", "drop": "dropped", "add": "added"}


def model_sections(model: "RegressionModel") -> list[Section]:
    source, terms = model._source, model._predictor.terms
    if isinstance(source, Record):
        sections, notes = [_record_section(source, terms)], list(source.notes)
    else:
        sections, notes = _development_sections(model, source), [interval_note(source)]
    blocks = [
        *coefficient_blocks(model, "coefficients", model.coefficients, terms, "The final model."),
        Paragraph(" ".join(notes)),
        Facts([Fact("terms", model.terms), *_baseline_facts(model), *_shrinkage_facts(source)]),
    ]
    return [*sections, Section("Final model" if len(sections) > 1 else "Model", blocks)]


def fit_sections(model: "RegressionModel") -> list[Section]:
    if isinstance(model._source, Record):
        return [Section("", [Facts([Fact("log_likelihood", model.log_likelihood)])])]
    fit = model.fit
    facts = [
        Fact(
            "log_likelihood",
            fit["log_likelihood"],
            "Log-likelihood",
            f"{fit['log_likelihood']:.2f}",
        ),
        Fact(
            "fit",
            fit,
            "Deviance",
            f"{fit['deviance']:.2f}, from {fit['null_deviance']:.2f} with no predictors",
        ),
    ]
    if np.isfinite(fit["aic"]):
        facts.append(Fact(None, None, "AIC, BIC", f"{fit['aic']:.2f}, {fit['bic']:.2f}"))
    if fit["df"] > 0:
        facts.append(
            Fact(
                None,
                None,
                "Likelihood ratio",
                cells.chi_square(fit["lr_chi2"], fit["df"], fit["p"]),
            )
        )
    return [Section("Fit", [Facts(facts)])]


def with_equation(model: "RegressionModel", document: Document) -> Document:
    *sections, figures = document.sections
    return replace(document, sections=[*sections, equation_section(model._predictor), figures])


def interval_note(regression: Regression) -> str:
    fitter, fits = regression.fitter, regression.fits
    if fits.strength is not None or fits.factor is not None:
        return "Shrunken coefficients are biased on purpose, so they have no intervals or tests."
    if fitter.sets > 1:
        note = f"Estimates, intervals and p pool {fitter.sets} imputed sets by Rubin's rules."
    elif fitter.firth and regression.intervals == "profile":
        note = "Intervals and p are from the penalised profile likelihood."
    else:
        note = f"Intervals are {INTERVAL_NAMES[regression.intervals]}; z and p are Wald's."
    if regression.recipe.select is not None:
        note += " They take no account of the selection, so they are too sure."
    if regression.recipe.cluster is not None and fits.centres is None:
        note += " They treat the patients of a centre as independent."
    return note


def coefficient_blocks(
    model: "RegressionModel", key: str, table: pd.DataFrame, terms: Terms, caption: str
) -> list[Block]:
    splines = {part.name: part for term in terms for part in term.components if part.knots}
    # The exponential of an intercept, or of one column of a spline, is no patient's odds ratio.
    curved = [term for term in terms if any(part.knots for part in term.components)]
    bare = {"Intercept", *(name for term in curved for name in term.column_names)}

    def unless_bare(column: Column) -> Column:
        return replace(column, cell=lambda row: "" if row[NAME] in bare else column.cell(row))

    estimate = cells.number_column("Coefficient", "estimate", cells.significant)
    times, interval = map(unless_bare, cells.ratio_columns(ratio_name(model)))
    tests = [
        cells.number_column("SE", "se", cells.significant),
        cells.number_column("z", "z", lambda z: cells.fixed(z, 2)),
        cells.number_column("p", "p", cells.p_value),
    ]
    columns = (
        [estimate, *tests, times, interval] if table["se"].notna().any() else [estimate, times]
    )
    knots = [
        f"{part.name} has knots at {listing(map(cells.significant, part.knots), 10)}."
        for part in splines.values()
    ]
    return [Table(key, table, columns, caption=caption), Paragraph(" ".join(knots))]


def ratio_name(model: "RegressionModel") -> str:
    return "Odds ratio" if model._predictor.hazard is None else "Hazard ratio"


def _development_sections(model: "RegressionModel", regression: Regression) -> list[Section]:
    recipe, fits, penalty = regression.recipe, regression.fits, regression.recipe.penalty
    tuned = isinstance(penalty, Tuned) and penalty.strength is None
    seeded = tuned or regression.cohort.sets > 1 or recipe.shrink == "bootstrap"
    sections = [data_section(regression, seeded)]
    if recipe.select is not None:
        caption = "The model with all candidates."
        full = coefficient_blocks(
            model, "full_coefficients", model.full_coefficients, regression.sample.terms, caption
        )
        sections += [
            Section("Full model, with all candidates", full),
            Section("Selection", [_path(model.steps)]),
        ]
    if fits.factor is not None and fits.strength is None:
        table, caption = (
            table_of(regression, fits.solution, fits.included[0]),
            "The model before shrinkage.",
        )
        blocks = coefficient_blocks(
            model, "unshrunk_coefficients", table, model._predictor.terms, caption
        )
        sections.append(Section("Before shrinkage", blocks))
    return sections


def _record_section(record: Record, terms: Terms) -> Section:
    origin: str = record.origin
    if record.n is not None:
        origin += f" on {plural(record.n, 'row')}, with {plural(record.events or 0, 'event')}"
    steps = record.recipe.steps
    facts = [
        Fact("formula", record.recipe.formula, "Formula"),
        Fact("origin", record.origin, "Origin", origin),
        Fact("n", record.n),
        Fact("events", record.events),
        Fact("recipe", steps, "Recipe" if steps else None, "; ".join(steps)),
    ]
    return Section("", [Facts(facts), predictor_table(terms)])


def _baseline_facts(model: "RegressionModel") -> list[Fact]:
    equation, effects = model._predictor, model.cluster_effects
    if equation.hazard is not None:
        survival, level = model.baseline_survival, equation.coefficients[0]
        text = (
            f"{survival:.6g} at {cells.exact(equation.hazard.horizon)}, where every column is 0 "
            f"(log cumulative hazard {level:.6g})"
        )
        return [
            Fact("horizon", equation.hazard.horizon),
            Fact("baseline_survival", survival, "Baseline survival", text),
            Fact("log_baseline_hazard", level),
        ]
    if effects is None or equation.effects is None:
        return []
    spread = (
        f"{cells.span(effects['estimate'].min(), effects['estimate'].max())} about the intercept"
    )
    label = "Centre effects" if effects["estimate"].any() else None
    facts = [Fact("cluster_effects", effects, label, spread)]
    if (sd := model.cluster_sd) is not None:
        text = f"{sd:.3f}" + (", as the centres differ no more than by chance" if sd < 1e-4 else "")
        facts += [
            Fact("cluster_sd", sd, "SD between centres", text),
            Fact("icc", model.icc, "ICC", f"{model.icc:.3f}"),
        ]
    if adjusted := list(effects.index[equation.effects.adjusted[0] > 0]):
        text = (
            f"{listing(adjusted)}: given half an event and half a non-event, to keep the intercept "
            "finite"
        )
        facts.append(Fact("adjusted_centres", adjusted, "With one outcome", text))
    return facts


def _shrinkage_facts(source: Regression | Record) -> list[Fact]:
    if isinstance(source, Record):
        return []
    fits = source.fits
    found = (
        ("strength", fits.strength, "Penalty (lambda)"),
        ("shrinkage", fits.factor, "Shrinkage factor"),
    )
    return [
        Fact(key, value[0], label, cells.significant(value[0]))
        for key, value, label in found
        if value is not None
    ]


def _path(steps: pd.DataFrame) -> Block:
    if steps.empty:
        return Facts([Fact("steps", [], "Steps", "none")])
    columns = [
        Column("Step", lambda row: _ACTIONS[row["action"]], numeric=False),
        cells.text_column("Term", "term"),
        cells.number_column("p", "p", cells.p_value),
    ]
    return Table("steps", steps, columns, stub=None)
