"""What a validation says about itself, whatever its scheme."""

import math
from typing import TYPE_CHECKING

import numpy as np

from clinmodels.document import cells
from clinmodels.document.blocks import NAME, Block, Column, Fact, Facts, Paragraph, Section, Table
from clinmodels.errors import listing, option
from clinmodels.measures.outcomes import MEASURE_LABELS
from clinmodels.numerics.ranks import TIE
from clinmodels.risk.fits import Status
from clinmodels.risk.penalties import Lasso
from clinmodels.validation.internal.trials import LEFT_OUT, Trials
from clinmodels.validation.wording import gap_facts, hosmer_lemeshow_facts, slope_sentence

if TYPE_CHECKING:
    from clinmodels.validation.internal.result import Validation


def result_sections(check: "Validation") -> list[Section]:
    by_centre = check._by_centre
    return [
        _apparent_section(check),
        Section(check._method, scheme_blocks(check)),
        Section(
            "Within each centre" + ("" if check._centres_held_out else ", apparent"),
            by_centre.blocks() if by_centre else [],
        ),
        _selection_section(check),
        _meaning_section(check),
    ]


def scheme_blocks(check: "Validation") -> list[Block]:
    return [Facts(_question_facts(check)), *check._scheme_blocks()]


def shifted_blocks(check: "Validation", corrected: str = "Corrected") -> list[Block]:
    note = f"{shifted_note()} {check._interval_note}".strip()
    return [measure_block(check, "Shifted interval", corrected), Paragraph(note)]


def shifted_note() -> str:
    two_stage = option('Bootstrap(intervals="two-stage")', "--intervals two-stage")
    return (
        "The shifted interval is the apparent 95% interval, moved by the optimism. It is too "
        f"narrow to be a 95% interval of the corrected value; {two_stage} gives those."
    )


def measure_block(check: "Validation", interval: str, corrected: str = "Corrected") -> Table:
    table, labels = check.measures, dict(MEASURE_LABELS)
    if "c_within" in table.index:
        pooled = ("c_statistic", "somers_d", "calibration_slope", "calibration_intercept")
        labels |= {name: f"{labels[name]}, pooled" for name in pooled}
    columns = [
        cells.number_column("Apparent", "apparent"),
        cells.number_column("Optimism", "optimism"),
        cells.number_column(corrected, "corrected"),
        *([cells.interval_column(interval)] if table["lower"].notna().any() else []),
    ]
    return Table(
        "measures", table, columns, labels=labels, caption=f"{check._method}{_setting(check)}."
    )


def _setting(check: "Validation") -> str:
    grouping = check._plan.grouping
    if grouping.centre_of is None:
        return ""
    return ", for a new centre" if grouping.whole_centres else ", for these centres"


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
    for count, label, rule in (
        (counts["separated"], "Separation", "they count for C and the Brier score only"),
        (counts["empty"], "No term in the model", "they have C 0.5 and no slope"),
        (aliased, "A constant column", "its coefficient is 0 there"),
    ):
        if count:
            facts.append(Fact(None, count, label, f"in {count:,}; {rule}"))
    return facts


def _apparent_section(check: "Validation") -> Section:
    c, lower, upper = check._c_interval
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
        Fact(
            "heuristic_shrinkage",
            shrinkage,
            "Heuristic shrinkage" if math.isfinite(shrinkage) else None,
            cells.fixed(shrinkage),
        ),
    ]
    return Section("Apparent performance", [Facts(facts)])


def _question_facts(check: "Validation") -> list[Fact]:
    plan, facts = check._plan, []
    if plan.grouping.centre_of is not None:
        new = plan.grouping.whole_centres
        text = "a new centre" if new else "new patients in these centres"
        text += (
            f", by {plan.use.kind} predictions" if check.model._predictor.has_centre_effects else ""
        )
        facts.append(Fact("unit", "cluster" if new else "row", "Performance in", text))
    return facts + gap_facts(check._development.cohort, plan.use.bedside)


def _selects(check: "Validation") -> bool:
    recipe = check._development.recipe
    return (recipe.select is not None or isinstance(recipe.penalty, Lasso)) and len(
        check._trials
    ) > 1


def _selection_section(check: "Validation") -> Section:
    shares, kept = check.selection, set(check.model.terms)
    columns = [
        cells.number_column("Selected", "selected", cells.percent),
        Column("In the final model", lambda row: "yes" if row[NAME] in kept else "", numeric=False),
    ]
    ranked = shares.sort_values(ascending=False, kind="stable").to_frame()
    table = Table(
        None,
        ranked,
        columns if _selects(check) else [],
        "Term",
        caption="The share of the resamples that selected each term.",
    )
    return Section("How often each term was selected", [table, Facts([Fact("selection", shares)])])


def _meaning_section(check: "Validation") -> Section:
    table, trials, recipe = check.measures, check._trials, check._development.recipe
    c, slope = table.loc["c_statistic"], table.loc["calibration_slope"]
    where = "a new centre" if check._plan.grouping.whole_centres else "new patients like these"
    if check._plan.grouping.whole_centres and "c_within" in table.index:
        c = table.loc["c_within"]
    sentences = [
        f"In {where}, expect a C statistic of about {c['corrected']:.2f}, against "
        f"{c['apparent']:.2f} in the data that the model was fitted to."
        if math.isfinite(c["corrected"])
        else "",
        slope_sentence(slope["corrected"], slope["lower"], slope["upper"]),
    ]
    averaged = check.model._predictor.has_centre_effects and check._plan.use.kind == "average"
    if (
        averaged
        and check._slope_is_pooled
        and slope["corrected"] < 0.9
        and slope["apparent"] < 0.98
    ):
        sentences[1] = (
            f"Its pooled calibration slope of {slope['corrected']:.2f} is lowered by the "
            "differences between centres, as well as by overfitting. Leaving out one centre at a "
            "time gives the slope within a new one."
        )
    if check._unfit:
        sentences = [check._unfit]
    elif np.ptp(check._assessment.risks) < TIE:
        sentences = ["The final model gives everyone the same risk, so its C statistic is 0.5."]
    elif check._holds_out and check._development.cohort.imputer and not check._plan.use.bedside:
        sentences.append(
            "The test rows' gaps were imputed from the training rows, which flatters a small "
            "study slightly."
        )
    if recipe.select is None and not isinstance(recipe.penalty, Lasso):
        sentences.append("This assumes that the terms were chosen before the outcomes were seen.")
    elif _selects(check) and (
        unsure := [t for t in check.model.terms if check.selection[t] <= 0.5]
    ):
        verb = "was" if len(unsure) == 1 else "were"
        sentences.append(
            f"Of its terms, {listing(unsure)} {verb} selected in no more than half the resamples."
        )
    if (separated := trials.count(Status.SEPARATED)) > 0.05 * len(trials):
        sentences.append(
            f"The outcome was separated in {cells.percent(separated / len(trials))} of the "
            "resamples, so the slope looks better than it is: consider "
            f"{option('penalty=cm.Firth()', '--penalty firth')}."
        )
    return Section("What this means", [Paragraph(" ".join(filter(None, sentences)))])
