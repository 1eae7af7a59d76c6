"""What an evaluation says about itself."""

import math
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Facts, Paragraph, Section, Table
from clinmodels.measures.outcomes import MEASURE_LABELS
from clinmodels.risk.models.describing_data import cohort_facts
from clinmodels.validation.wording import hosmer_lemeshow_facts, same_centres_note, slope_sentence

if TYPE_CHECKING:
    from clinmodels.validation.evaluation import Evaluation


def sections(result: "Evaluation") -> list[Section]:
    return [
        Section("", [Facts([*cohort_facts(result._cohort), *result._facts])]),
        *detail_sections(result),
        Section("Within each centre", result._by_centre.blocks() if result._by_centre else []),
        Section("What this means", [Paragraph(" ".join(filter(None, _meaning(result))))]),
    ]


def detail_sections(result: "Evaluation") -> list[Section]:
    columns = [cells.number_column("Estimate", "estimate"), cells.interval_column()]
    found = [
        Section(
            "Performance",
            [
                Table(
                    "measures",
                    result.measures,
                    columns,
                    labels=MEASURE_LABELS,
                    caption="Performance.",
                ),
                Paragraph(same_centres_note(result._cohort)),
            ],
        ),
        Section(
            "Calibration by group of risk",
            [_group_table(result.groups), Facts(hosmer_lemeshow_facts(result.hosmer_lemeshow))],
        ),
        Section("At thresholds", [_threshold_table(result.thresholds)]),
    ]
    if (subgroups := result.by_group) is not None:
        found.append(Section("By subgroup", [_subgroup_table(subgroups)]))
    return found


def _group_table(groups: pd.DataFrame) -> Table:
    tenths = partial(cells.fixed, digits=1)
    whole = (groups["observed"] % 1 == 0).all()
    columns = [
        cells.number_column("n", "n", cells.count),
        cells.number_column("Observed", "observed", cells.count if whole else tenths),
        cells.number_column("Expected", "expected", tenths),
        cells.number_column("Mean risk", "risk"),
        cells.number_column("Observed risk", "rate"),
        cells.interval_column(),
    ]
    return Table(
        "groups",
        groups,
        columns,
        "Group",
        caption="Observed and expected events, by group of predicted risk.",
    )


def _threshold_table(table: pd.DataFrame) -> Table:
    counts = {
        "TP": "true_positives",
        "FP": "false_positives",
        "FN": "false_negatives",
        "TN": "true_negatives",
    }
    rates = {"Sensitivity": "sensitivity", "Specificity": "specificity", "PPV": "ppv", "NPV": "npv"}
    columns = [
        *(cells.number_column(heading, key, cells.count) for heading, key in counts.items()),
        *(cells.number_column(heading, key, cells.percent) for heading, key in rates.items()),
        cells.number_column("Net benefit", "net_benefit"),
    ]
    caption = "True and false positives and negatives, and their rates, at thresholds of risk."
    return Table("thresholds", table, columns, "Risk from", caption=caption)


def _subgroup_table(table: pd.DataFrame) -> Table:
    columns = [
        cells.number_column("n", "n", cells.count),
        cells.number_column("Events", "events", cells.count),
        cells.estimate_column("C", "c_statistic"),
        cells.estimate_column("Slope", "calibration_slope"),
        cells.estimate_column("Observed / expected", "observed_expected"),
    ]
    return Table(
        "by_group",
        table,
        columns,
        str(table.index.name),
        caption="Performance in subgroups, with 95% intervals.",
    )


def _meaning(result: "Evaluation") -> list[str]:
    table = result.measures
    c, (ratio, lower, upper) = table.loc["c_statistic", "estimate"], table.loc["observed_expected"]
    slope, least, most = table.loc["calibration_slope"]
    sentences = [
        f"It ranks {cells.percent(c)} of the pairs of patients with different outcomes rightly."
        if math.isfinite(c)
        else ""
    ]
    if c < 0.5:
        sentences.append(
            "That is worse than chance: check that the risks are of the event shown above."
        )
    if lower > 1 or upper < 1:
        sentences.append(
            f"On average its risks are too {'low' if ratio > 1 else 'high'}: there were "
            f"{ratio:.2f} times as many events as expected."
        )
    elif math.isfinite(ratio):
        sentences.append(
            f"There were {ratio:.2f} times as many events as expected, which chance could explain."
        )
    sentences.append(slope_sentence(slope, least, most))
    return [result._familiarity, *sentences, result._imprecision]
