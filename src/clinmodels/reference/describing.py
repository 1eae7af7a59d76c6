"""A reference in words and tables."""

from typing import TYPE_CHECKING

import numpy as np

from clinmodels.document import cells
from clinmodels.document.blocks import Column, Document, Fact, Facts, Paragraph, Section, Table
from clinmodels.document.cells import number_column, text_column
from clinmodels.errors import OptionError, plural
from clinmodels.reference.charts import Atlas, Measure
from clinmodels.reference.curves import Grid
from clinmodels.reference.distribution import TAIL_RULES
from clinmodels.reference.fit_record import fit_section
from clinmodels.reference.options import Shown
from clinmodels.reference.tables import centile_table
from clinmodels.reference.verdicts import check_sections

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference


def document(reference: "Reference") -> Document:
    atlas, shown = reference._atlas, reference._shown
    failures = [Paragraph(f"No chart for {n}. {why}") for n, why in reference.failures.items()]
    sections = [
        Section("", [_overview(reference), *map(Paragraph, atlas.notes), *failures]),
        fit_section(atlas),
        *([centile_section(atlas, shown)] if len(atlas.measures) == 1 or shown.at else []),
        *(check_sections(reference) if reference._fits else []),
    ]
    return Document("reference", f"Centiles of {atlas.subject}", sections)


def rule_fact(atlas: Atlas) -> Fact:
    curves = atlas.measures[0].charts[0].curves
    tails = curves.tails if isinstance(curves, Grid) else "plain"
    rule = "(value - mean) / SD" if atlas.all_normal else TAIL_RULES[tails]
    return Fact("tails", tails, "Scores", rule)


def _overview(reference: "Reference") -> Facts:
    atlas, facts = reference._atlas, []
    accounts = {n: a for n, a in reference._accounts.items() if n in reference.measures}
    alike = len({str(account) for account in accounts.values()}) == 1
    wild = sum(chart.summary.wild for _, chart in atlas.chosen() if chart.summary)
    for name, account in list(accounts.items())[: 1 if alike else None]:
        text = str(account).replace("none left out", "all complete") if wild else str(account)
        facts.append(Fact(None, text, "Rows" if alike else f"Rows of {name}"))
    if wild:
        facts.append(Fact(None, f"{plural(wild, 'outlier')}; see below", "Set aside"))
    ranges = np.array([chart.curves.ranges for _, chart in atlas.chosen()])
    spans = {
        covariate.name: (ranges[:, place, 0].min(), ranges[:, place, 1].max())
        for place, covariate in enumerate(atlas.covariates)
    }
    covered = "; ".join(f"{name} {cells.span(*ends, cells.exact)}" for name, ends in spans.items())
    limits = {m.name: (m.abnormal_below, m.abnormal_above) for m in atlas.measures}
    worded = "; ".join(f"{m.name} {text}" for m in atlas.measures if (text := _abnormal(m)))
    return Facts(
        [
            *facts,
            Fact("measures", reference.measures),
            Fact("left_out", {name: account.left_out for name, account in accounts.items()}),
            Fact("failures", reference.failures),
            Fact("covers", spans, "Covers", covered),
            Fact("groups", atlas.by and atlas.by.levels),
            rule_fact(atlas),
            Fact("abnormal", limits, "Abnormal" if worded else None, worded),
        ]
    )


def _abnormal(measure: Measure) -> str:
    sides = {"below": measure.abnormal_below, "above": measure.abnormal_above}
    return " or ".join(f"{side} centile {at:g}" for side, at in sides.items() if at is not None)


def centile_section(atlas: Atlas, shown: Shown) -> Section:
    names = atlas.names
    try:
        table = centile_table(atlas, shown.at, shown.centiles, steps=12 if len(names) == 1 else 8)
    except OptionError:  # a covariate has the name of one of the table's own columns
        return Section("", [])
    sds = table["SD"] if "SD" in table else table["M"] * table["S"]
    sds = sds.fillna(table["M"] * table["S"]).groupby(table["measure"]).median()
    digits = {name: max(0, int(np.ceil(1 - np.log10(sd)))) for name, sd in sds.items()}

    def centile_column(key: str) -> Column:
        """In steps of a tenth of an SD, or finer."""
        return Column(key, lambda row: cells.fixed(row[key], digits[row["measure"]]))

    normal = table["SD"].notna() if "SD" in table else np.zeros(1, bool)
    parameters = ["L", "S"] * (not normal.all()) + ["SD"] * bool(normal.any())
    columns = [
        *([text_column("Measure", "measure")] if len(atlas.measures) > 1 else []),
        *([text_column(atlas.by.name, atlas.by.name)] if atlas.by else []),
        *(number_column(name, name, cells.exact) for name in names),
        *(number_column(k, k, cells.fixed if k == "L" else cells.significant) for k in parameters),
        *(centile_column(f"P{c:g}") for c in shown.centiles),
    ]
    caption = f"Centiles of {atlas.subject}"
    return Section("Centiles", [Table("centiles", table, columns, stub=None, caption=caption)])
