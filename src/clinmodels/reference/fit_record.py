"""How each chart was fitted, as a table and in words."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from clinmodels import __version__
from clinmodels.document import cells
from clinmodels.document.blocks import Block, Column, Fact, Facts, Paragraph, Section, Table
from clinmodels.document.cells import number_column, text_column
from clinmodels.errors import option
from clinmodels.reference.charts import Atlas
from clinmodels.reference.curves import Scale, Splines
from clinmodels.reference.outliers import WILD

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

_WILD_RULE = (
    f"Such rows have a value over {WILD:g} SD from the curves, or a covariate far from those of "
    "all other rows."
)


def fit_table(atlas: Atlas) -> pd.DataFrame:
    rows: dict[str, dict[str, Any]] = {}
    for measure, chart in atlas.chosen():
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


def fit_section(atlas: Atlas) -> Section:
    table = fit_table(atlas)
    if table.empty:
        return Section("", [])
    names = atlas.names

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


def methods_section(reference: "Reference") -> Section:
    atlas = reference._atlas
    if atlas.measures[0].charts[0].summary is None:
        return Section("Methods", [Paragraph("L, M and S are interpolated linearly between rows.")])
    shape = "tensor-product cubic splines" if len(atlas.covariates) > 1 else "cubic splines"
    fits = reference.fits
    text = (
        f"Centiles of {atlas.subject} were estimated by penalised likelihood, with clinmodels "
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


def _scale_name(scale: Scale) -> str:
    if scale.warp is not None:
        return "rescaled"
    return "original" if scale.power == 1 else f"power {scale.power:g}"
