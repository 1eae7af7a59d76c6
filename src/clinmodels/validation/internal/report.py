"""A validation as the methods and results of a paper."""

import platform
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from clinmodels import __version__
from clinmodels.descriptive.table_one import describe
from clinmodels.document.blocks import Block, Document, Fact, Facts, Paragraph, Section
from clinmodels.errors import Error
from clinmodels.resampling.schemes import Bootstrap, KFold, LeaveOneClusterOut, Scheme
from clinmodels.risk.classifier import Classification
from clinmodels.risk.equation import Equation
from clinmodels.risk.models.formulae import equation_section
from clinmodels.risk.responses import event_of
from clinmodels.validation.internal import describing
from clinmodels.validation.internal.bootstrap import memorises_centres
from clinmodels.validation.internal.methods import methods_paragraphs
from clinmodels.validation.internal.result import Validation
from clinmodels.validation.internal.tripod import tripod_section
from clinmodels.validation.internal.validating import carry_out, plan_of


def validation_report(check: Validation) -> Document:
    data, *model = check.model._sections()
    *results, meaning = describing.result_sections(check)
    predictor = check.model._predictor
    sections = [
        replace(meaning, title="Summary"),
        Section("Methods", [Paragraph(text) for text in methods_paragraphs(check)]),
        Section("Patients", [data.blocks[0], *_table_one(check)]),
        *model,
        *([equation_section(predictor)] if isinstance(predictor, Equation) else []),
        *results,
        *_other_question(check),
        *check._report_sections(),
        Section("Figures", [plot for plot in check._plots().values() if plot.in_report]),
        _software_section(check),
        tripod_section(check),
    ]
    return replace(check._describe(), sections=sections)


def _table_one(check: Validation) -> list[Block]:
    development, data = check.model._rows("report")
    cohort, event = development.cohort, event_of(development.cohort.response)
    names, order = (
        [variable.name for variable in development.sample.terms.variables],
        cohort.rows.argsort(),
    )
    if not names:
        return []
    table, by = data.iloc[cohort.rows[order]].copy(), None
    if not cohort.outcome.events.all():
        by = event.name
        table[by] = pd.Categorical.from_codes(
            cohort.outcome.events[order].astype(np.intp), event.levels
        )
    return describe(table, by, columns=names, tests=False)._blocks()


def _other_question(check: Validation) -> list[Section]:
    """Where the user left it open whether the model is for these centres or for a new one."""
    plan, scheme = check._plan, check.scheme
    if plan.grouping.centre_of is None or not isinstance(scheme, Bootstrap | KFold) or scheme.unit:
        return []
    few = not plan.grouping.whole_centres
    other: Scheme = LeaveOneClusterOut() if few else replace(scheme, unit="row")
    title = "In a new centre" if few else "In new patients of these centres"
    gaps = "bedside" if plan.use.bedside else "measured"
    try:
        plan = plan_of(
            check.model, other, plan.seed, plan.groups, gaps, plan.n_jobs, plan.scheduler
        )
        if isinstance(other, Bootstrap) and memorises_centres(plan):
            other = replace(other, method=".632+", intervals="shifted")
        found = carry_out(check.model, other, plan)
    except Error as error:
        return [Section(title, [Paragraph(f"This could not be estimated. {error}")])]
    return [Section(title, [Paragraph(found._procedure), *describing.scheme_blocks(found)])]


def _software_section(check: Validation) -> Section:
    libraries = [
        "numpy",
        "scipy",
        "pandas",
        *(["scikit-learn"] if isinstance(check._development, Classification) else []),
    ]
    versions = [
        f"clinmodels {__version__}",
        f"Python {platform.python_version()}",
        *(f"{name} {version(name)}" for name in libraries),
    ]
    return Section(
        "Software",
        [
            Facts(
                [
                    Fact(None, ", ".join(versions), "Versions"),
                    Fact(None, check.seed, "Seed of the validation"),
                ]
            )
        ],
    )
