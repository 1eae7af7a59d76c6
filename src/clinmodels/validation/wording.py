"""Words that every way of judging a model uses."""

import math

import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Fact
from clinmodels.errors import plural
from clinmodels.risk.cohort import Cohort


def hosmer_lemeshow_facts(test: pd.Series | None) -> list[Fact]:
    if test is None:
        return []
    groups = plural(int(test["groups"]), "group")
    text = f"no test, as the risks fall into only {groups}"
    if test["df"] > 0:
        text = f"{cells.chi_square(test['statistic'], test['df'], test['p'])} ({groups})"
    return [Fact("hosmer_lemeshow", test, "Hosmer-Lemeshow", text)]


def gap_facts(cohort: Cohort, bedside: bool) -> list[Fact]:
    if cohort.imputer is None:
        return []
    if bedside:
        return [
            Fact(
                "gaps",
                "bedside",
                "Gaps",
                "as at the bedside: imputed without the outcome, and the risks averaged",
            )
        ]
    return [
        Fact(
            "gaps",
            "measured",
            "Gaps",
            "performance is for patients whose predictors are all measured",
        )
    ]


def same_centres_note(cohort: Cohort) -> str:
    if cohort.clusters is None:
        return ""
    return (
        "These intervals are for more patients from the same centres. They leave out how centres "
        "differ, which the meta-analysis by centre takes in."
    )


def slope_sentence(slope: float, lower: float, upper: float) -> str:
    if math.isnan(slope):
        return ""
    if lower <= 1 <= upper and not 0.9 <= slope <= 1.1:
        return f"Its calibration slope of {slope:z.2f} could differ from 1 by chance."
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
