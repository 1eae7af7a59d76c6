"""A reference in words and tables."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinmodels import __version__
from clinmodels.document import cells
from clinmodels.document.blocks import (
    Block,
    Column,
    Document,
    Fact,
    Facts,
    Paragraph,
    Section,
    Table,
)
from clinmodels.document.cells import number_column, text_column
from clinmodels.errors import OptionError, listing, option, plural
from clinmodels.reference import verdicts
from clinmodels.reference.charts import Atlas, Measure
from clinmodels.reference.curves import Grid, Scale, Splines
from clinmodels.reference.diagnostics import MOMENTS
from clinmodels.reference.distribution import TAIL_RULES
from clinmodels.reference.options import Shown
from clinmodels.reference.outliers import WILD
from clinmodels.reference.tables import centile_table

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

_WILD_RULE = (
    f"Such rows have a value over {WILD:g} SD from the curves, or a covariate far from those of "
    "all other rows."
)


def document(reference: "Reference") -> Document:
    atlas, shown = reference._atlas, reference._shown
    failures = [Paragraph(f"No chart for {n}. {why}") for n, why in reference.failures.items()]
    sections = [
        Section("", [_overview(reference), *map(Paragraph, atlas.notes), *failures]),
        _fit_section(atlas),
        *([centile_section(atlas, shown)] if len(atlas.measures) == 1 or shown.at else []),
        *(_check_sections(reference) if reference._fits else []),
    ]
    return Document("reference", f"Centiles of {subject(atlas)}", sections)


def subject(atlas: Atlas) -> str:
    names = [covariate.name for covariate in atlas.covariates]
    by = listing([*names, *([atlas.by.name] if atlas.by else [])])
    return f"{listing(measure.name for measure in atlas.measures)} by {by}"


def rule_fact(atlas: Atlas) -> Fact:
    curves = atlas.measures[0].charts[0].curves
    tails = curves.tails if isinstance(curves, Grid) else "plain"
    normal = _all_normal(atlas)
    return Fact("tails", tails, "Scores", "(value - mean) / SD" if normal else TAIL_RULES[tails])


def fit_table(atlas: Atlas) -> pd.DataFrame:
    rows: dict[str, dict[str, Any]] = {}
    for measure, chart in atlas.chosen(None):
        if (summary := chart.summary) is None or not isinstance(chart.curves, Splines):
            continue
        row: dict[str, Any] = {"measure": measure.name, "group": chart.group}
        row |= {"n": summary.n, "wild": summary.wild}
        row |= {"model": chart.curves.model, "scale": _scale_name(chart.curves.scales[0])}
        row |= {f"edf_{letter}": edf for letter, edf in zip("LMS", summary.edf, strict=True)}
        if len(atlas.covariates) > 1:
            for letter, along in zip("LMS", summary.edf_along, strict=True):
                for covariate, edf in zip(atlas.covariates, along, strict=True):
                    row[f"edf_{letter}_{covariate.name}"] = edf
        rows[atlas.title_of(measure, chart)] = row | {"deviance": summary.deviance}
    return pd.DataFrame(list(rows.values()), list(rows))


def methods_section(reference: "Reference") -> Section:
    atlas = reference._atlas
    if atlas.measures[0].charts[0].summary is None:
        return Section("Methods", [Paragraph("L, M and S are interpolated linearly between rows.")])
    shape = "tensor-product cubic splines" if len(atlas.covariates) > 1 else "cubic splines"
    fits = reference.fits
    text = (
        f"Centiles of {subject(atlas)} were estimated by penalised likelihood, with clinmodels "
        f"{__version__}. "
    )
    if (fits["model"] == "lms").any():
        text += f"In the LMS method (Cole and Green 1992), L, ln M and ln S were {shape}. "
    if (fits["model"] == "normal").any():
        text += f"In the normal model, the mean and ln SD were {shape}. "
    if wild := int(fits["wild"].sum()):
        text += f"Of {wild + reference.n:,} measurements, we left out {wild:,} as outliers. "
        text += f"{_WILD_RULE} "
    if reference._fits:
        edf = [e for along in next(iter(reference._fits.values())).settings.edf for e in along]
        ways = ["chosen by restricted likelihood"] * (None in edf) + ["set in advance"] * any(edf)
        text += (
            f"Their smoothness was {' or '.join(ways)}. The fit was checked by the share of the "
            "sample below each centile, worm plots and Q-tests (Royston and Wright 2000)."
        )
    return Section("Methods", [Paragraph(text)])


def captions(reference: "Reference") -> dict[str, str]:
    """The figures that this reference has, the main one first."""
    atlas = reference._atlas
    first, *second = (covariate.name for covariate in atlas.covariates)
    name = listing(reference.measures)
    normal = _all_normal(atlas)
    parameters = "mean and SD" if normal else "L, M and S"
    found = {"chart": f"Centiles of {name} by {first}{' alone' * len(second)}."}
    if second:
        surfaces = {
            "surface": f"The {parameters} of {name} by {first} and {second[0]}, where covered.",
            "slices": f"Centiles of {name} by {second[0]}, at chosen values of {first}.",
        }
        found = surfaces | (found if atlas.measures[0].charts[0].first_only else {})
    else:
        limits = ", with pointwise 95% bands" if reference._fits else ""
        found["lms"] = f"The {parameters} curves of {name}{limits}."
    if reference._fits:
        found["worm"] = (
            f"Worm plots of {name} in bands of {first}. Where the model fits, about 95% of the "
            "points lie between the dashed curves."
        )
    return found


def _all_normal(atlas: Atlas) -> bool:
    return all(chart.curves.model == "normal" for _, chart in atlas.chosen(None))


def _overview(reference: "Reference") -> Facts:
    atlas, facts = reference._atlas, []
    accounts = {n: a for n, a in reference._accounts.items() if n in reference.measures}
    alike = len({str(account) for account in accounts.values()}) == 1
    wild = sum(chart.summary.wild for _, chart in atlas.chosen(None) if chart.summary)
    for name, account in list(accounts.items())[: 1 if alike else None]:
        text = str(account).replace("none left out", "all complete") if wild else str(account)
        facts.append(Fact(None, text, "Rows" if alike else f"Rows of {name}"))
    if wild:
        facts.append(Fact(None, f"{plural(wild, 'outlier')}; see below", "Set aside"))
    ranges = np.array([chart.curves.ranges for _, chart in atlas.chosen(None)])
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


def _scale_name(scale: Scale) -> str:
    if scale.warp is not None:
        return "rescaled"
    return "original" if scale.power == 1 else f"power {scale.power:g}"


def _fit_section(atlas: Atlas) -> Section:
    table = fit_table(atlas)
    if table.empty:
        return Section("", [])
    names = [covariate.name for covariate in atlas.covariates]

    def edf_column(letter: str) -> Column:
        def cell(row: Any) -> str:
            along = [f"{row[f'edf_{letter}_{name}']:.1f}" for name in names if len(names) > 1]
            text = f"{row[f'edf_{letter}']:.1f}" + (f" ({', '.join(along)})" if along else "")
            return text if row[f"edf_{letter}"] else ""

        return Column(f"edf {letter}", cell)

    columns = [
        number_column("n", "n", cells.count),
        *([text_column("Model", "model")] if (table["model"] != "lms").any() else []),
        text_column(f"Scale of {names[0]}", "scale"),
        *map(edf_column, "LMS"),
        number_column("Deviance", "deviance", lambda value: cells.fixed(value, 1)),
    ]
    blocks: list[Block] = [
        Table("fits", table, columns, caption="Rows, smoothness and deviance of each chart"),
        Facts([Fact("n", table["n"].sum()), Fact("deviance", table["deviance"].sum())]),
    ]
    if len(names) > 1:
        blocks.append(Paragraph(f"In brackets: the edf along {names[0]} and along {names[1]}."))
    if (wild := table["wild"][table["wild"] > 0]).any():
        counts = "; ".join(f"{count:,} of {title}" for title, count in wild.items())
        keep = option('outliers="keep"', "--outliers keep")
        text = (
            f"Outliers were left out of the fit: {counts}. {_WILD_RULE} Scoring the data flags "
            f"them. Check them, and if they are genuine, use {keep}."
        )
        blocks.append(Paragraph(text))
    return Section("Fit", blocks)


def centile_section(atlas: Atlas, shown: Shown) -> Section:
    names = [covariate.name for covariate in atlas.covariates]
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
    caption = f"Centiles of {subject(atlas)}"
    return Section("Centiles", [Table("centiles", table, columns, stub=None, caption=caption)])


def _check_sections(reference: "Reference") -> list[Section]:
    shares, tests, fits = reference.shares, reference.q_tests, reference._titled()
    share_columns = [number_column(name, name, lambda s: cells.percent(s, 1)) for name in shares]
    p_values = tests["p"].unstack().loc[list(fits), list(MOMENTS)]
    p_columns = [number_column(name.capitalize(), name, cells.p_value) for name in MOMENTS]
    first, *second = (covariate.name for covariate in reference._atlas.covariates)
    judged = {t: verdicts.adequacy(f, tests.loc[t], [first, *second]) for t, f in fits.items()}
    meaning: list[Block] = [Paragraph(f"{title}: {text}") for title, (_, text) in judged.items()]
    meaning.append(Facts([Fact("adequate", {title: ok for title, (ok, _) in judged.items()})]))
    if second:
        gains = reference.second_covariate
        meaning.append(Table("second_covariate", gains, []))
        meaning += [
            Paragraph(f"{title}: {verdicts.second_covariate(row, first, second[0])}")
            for title, row in gains.iterrows()
        ]
    share_table = Table("shares", shares, share_columns, caption="Share below each centile")
    q_tables = [
        Table(None, p_values, p_columns, caption=f"Q-tests of z in bands of {first}: p-values"),
        Table("q_tests", tests.reset_index(), []),
    ]
    return [
        Section("Share of the sample below each centile", [share_table]),
        Section(f"Q-tests of z in bands of {first} (p-values)", q_tables),
        Section("What this means", meaning),
    ]
