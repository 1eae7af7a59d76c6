"""What a validation says about itself, whatever its scheme."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import NAME, Column, Fact, Facts, Paragraph, Section, Table
from clinmodels.errors import listing, option
from clinmodels.measures.outcomes import MEASURE_LABELS
from clinmodels.risk.fits import Status
from clinmodels.validation.trials import LEFT_OUT, Trials

if TYPE_CHECKING:
    from clinmodels.validation.result import Validation


def apparent_section(check: "Validation") -> Section:
    c, lower, upper = check._assessment.c_interval
    interval = f" (95% CI {cells.span(lower, upper)})" if math.isfinite(lower) else ""
    shrinkage = check.heuristic_shrinkage
    facts = [
        Fact(
            "apparent_c",
            {"estimate": c, "lower": lower, "upper": upper},
            "C statistic",
            cells.fixed(c) + interval,
        ),
        *hosmer_lemeshow_facts(check.hosmer_lemeshow),
        Fact("heuristic_shrinkage", shrinkage, "Heuristic shrinkage", cells.fixed(shrinkage)),
    ]
    return Section("Apparent performance", [Facts(facts)])


def hosmer_lemeshow_facts(test: pd.Series | None) -> list[Fact]:
    if test is None:
        return []
    groups = cells.plural(int(test["groups"]), "group")
    text = f"no test, as the risks fall into only {groups}"
    if test["df"] > 0:
        text = (
            f"chi-square {test['statistic']:.2f} on {test['df']:.0f} df, "
            f"{cells.p_equals(test['p'])} ({groups})"
        )
    return [Fact("hosmer_lemeshow", test, "Hosmer-Lemeshow", text)]


def measure_block(table: pd.DataFrame, interval: str, corrected: str = "Corrected") -> Table:
    columns = [
        cells.number_column("Apparent", "apparent"),
        cells.number_column("Optimism", "optimism"),
        cells.number_column(corrected, "corrected"),
        *([cells.interval_column(interval)] if table["lower"].notna().any() else []),
    ]
    return Table("measures", table, columns, labels=MEASURE_LABELS)


def resample_facts(trials: Trials, seed: int, noun: str = "Resamples") -> list[Fact]:
    """How many were used, and how many fell under each rule."""
    counts = {status.name.lower(): trials.count(status) for status in Status}
    used, aliased = int(trials.usable.sum()), int(trials.aliased.sum())
    reasons = [
        f"{trials.count(status):,} {text}"
        for status, text in LEFT_OUT.items()
        if trials.count(status)
    ]
    text = (
        f"{used:,} used of {len(trials):,}; {listing(reasons)}"
        if reasons
        else f"{used:,}, all used"
    )
    facts = [
        Fact(
            "resamples",
            {"drawn": len(trials), "used": used, "aliased": aliased, **counts},
            noun,
            text,
        ),
        Fact("seed", seed, "Seed"),
    ]
    for key, count, label, rule in (
        (
            "separated",
            counts["separated"],
            "Separation",
            "they count for C and the Brier score only",
        ),
        ("empty", counts["empty"], "No term in the model", "they have C 0.5 and no slope"),
        ("aliased", aliased, "A constant column", "its coefficient is 0 there"),
    ):
        if count:
            facts.append(Fact(None, key, label, f"in {count:,}; {rule}"))
    return facts


def selection_section(check: "Validation") -> Section:
    shares, kept = check.selection, set(check._model.terms)
    if check._development.recipe.select is None:
        return Section("", [Facts([Fact("selection", shares)])])
    columns = [
        cells.number_column("Selected", "selected", cells.percent),
        Column("In the final model", lambda row: "yes" if row[NAME] in kept else "", numeric=False),
    ]
    ranked = shares.sort_values(ascending=False, kind="stable").to_frame()
    return Section(
        "How often each term was selected",
        [Table(None, ranked, columns, "Term"), Facts([Fact("selection", shares)])],
    )


def meaning_section(check: "Validation") -> Section:
    table, trials = check.measures, check._trials
    c, slope = table.loc["c_statistic"], table.loc["calibration_slope", "corrected"]
    sentences = [
        f"In new patients like these, expect a C statistic of about {c['corrected']:.2f}, against "
        f"{c['apparent']:.2f} in the data that the model was fitted to.",
        slope_sentence(slope),
    ]
    if check._development.recipe.select is None:
        sentences.append("This assumes that the terms were chosen before the outcomes were seen.")
    elif unsure := [term for term in check._model.terms if check.selection[term] <= 0.5]:
        verb = "was" if len(unsure) == 1 else "were"
        sentences.append(
            f"Of its terms, {listing(unsure)} {verb} selected in no more than half the resamples."
        )
    if (separated := trials.count(Status.SEPARATED)) > 0.05 * len(trials):
        sentences.append(
            f"The outcome was separated in {cells.percent(separated / len(trials))} of the "
            "resamples, "
            "so the slope looks better than it is: consider "
            f"{option('penalty=cm.Firth()', '--penalty firth')}."
        )
    return Section("What this means", [Paragraph(" ".join(filter(None, sentences)))])


def slope_sentence(slope: float) -> str:
    if math.isnan(slope):
        return ""
    if slope < 0.2:
        return (
            f"With a calibration slope of {slope:z.2f}, the differences between its risks mean "
            "little."
        )
    if slope < 0.9:
        return (
            f"Its risks are too extreme (calibration slope {slope:.2f}): the high ones are too "
            "high, and the low too low."
        )
    if slope > 1.1:
        return (
            f"Its risks are too cautious (calibration slope {slope:.2f}): they lie too near the "
            "average."
        )
    return f"The spread of its risks is about right (calibration slope {slope:.2f})."
