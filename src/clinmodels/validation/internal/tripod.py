"""Which items of TRIPOD+AI (Collins and others, BMJ 2024;385:e078378) a report helps with."""

from typing import TYPE_CHECKING

import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Paragraph, Section, Table
from clinmodels.risk.equation import Equation

if TYPE_CHECKING:
    from clinmodels.validation.internal.result import Validation


def tripod_section(check: "Validation") -> Section:
    centres, equation = (
        check._development.cohort.clusters is not None,
        isinstance(check.model._predictor, Equation),
    )
    items = {
        "1 to 4": ("", "Title, abstract, background and objectives"),
        "5 to 7": (
            "",
            "Sources and dates of the data, setting, eligibility, treatments, and how the data "
            "were prepared",
        ),
        "8, 9": (
            "The outcome's coding and the candidate terms",
            "Why they were chosen, and how, when and by whom they were measured",
        ),
        "10": ("Patients, events, and events per parameter", "Why that size is enough"),
        "11": ("How missing values were handled", "Why they are missing"),
        "12a to 12c": (
            "Use of the data, form of the predictors, development and validation",
            "The reasons for those choices, and any step taken outside this analysis",
        ),
        "12d, 23b": ("Performance by centre, and its spread", "Why the centres may differ")
        if centres
        else ("", "Differences between centres, if there are several"),
        "12e": ("The measures and plots", "Why they were chosen"),
        "13 to 16": (
            "The output is a risk",
            "Class imbalance, fairness, thresholds, and differences between development and "
            "evaluation data",
        ),
        "17 to 19": (
            "Software versions and the seed",
            "Ethics, funding, interests, protocol, registration, sharing, and patient involvement",
        ),
        "20, 21": (
            "Rows used and left out, and the patients' characteristics",
            "The flow of patients before this table was made",
        ),
        "22": ("The full equation", "Any limits on its use")
        if equation
        else ("", "How others can get the fitted classifier"),
        "23a": (
            "Performance, with the intervals shown",
            "Performance in key subgroups, and any interval that is not shown",
        ),
        "12f, 12g, 24": ("", "External evaluation and updating, if any"),
        "25 to 27": ("", "Interpretation, limitations and use in care"),
    }
    table = pd.DataFrame(list(items.values()), list(items), ["given", "left"])
    columns = [
        cells.text_column("This report gives", "given"),
        cells.text_column("The authors must still write", "left"),
    ]
    note = "This is an aid to writing. Only the finished paper can be judged against the guideline."
    return Section("TRIPOD+AI", [Paragraph(note), Table(None, table, columns, "Items")])
