"""The diagnostics of a chart, as tables and sentences."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from clinmodels.document import cells
from clinmodels.document.blocks import Block, Fact, Facts, Paragraph, Section, Table
from clinmodels.document.cells import number_column
from clinmodels.errors import listing, option, plural
from clinmodels.reference.bands import centile_band
from clinmodels.reference.diagnostics import MOMENTS, shares_below
from clinmodels.reference.fitting import Fitted
from clinmodels.reference.options import CENTILES
from clinmodels.reference.smoothing import Smooth
from clinmodels.reference.tables import mesh

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

_LEVEL = 0.01  # of each test, since there are several
_FEW_ROWS = 200
_POOR_GAP = 0.05  # between a centile and the share below it
_WIDE_MARGIN = 0.5  # in z
_WIDE_GAP = 0.15  # as a share of the covariate's range


def check_sections(reference: "Reference") -> list[Section]:
    shares, tests, fits = reference.shares, reference.q_tests, reference._titled()
    share_columns = [number_column(name, name, lambda s: cells.percent(s, 1)) for name in shares]
    p_values = tests["p"].unstack().loc[list(fits), list(MOMENTS)]
    p_columns = [number_column(name.capitalize(), name, cells.p_value) for name in MOMENTS]
    first, *second = reference._atlas.names
    judged = {t: _adequacy(f, tests.loc[t], [first, *second]) for t, f in fits.items()}
    meaning: list[Block] = [Paragraph(f"{title}: {text}") for title, (_, text) in judged.items()]
    meaning.append(Facts([Fact("adequate", {title: ok for title, (ok, _) in judged.items()})]))
    if second:
        gains = reference.second_covariate
        meaning.append(Table("second_covariate", gains, []))
        meaning += [
            Paragraph(f"{title}: {_gain_in_words(row, first, second[0])}")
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


def _adequacy(fitted: Fitted, tests: pd.DataFrame, covariates: list[str]) -> tuple[bool, str]:
    """Whether the fit is adequate, and why."""
    z, nominal, covariate = fitted.z, np.array(CENTILES) / 100, covariates[0]
    below = shares_below(z).to_numpy()
    gaps = np.abs(below - nominal)
    allowed = -special.ndtri(_LEVEL / 2 / len(nominal)) * np.sqrt(nominal * (1 - nominal) / len(z))
    failed = tests.index[tests["p"] < _LEVEL]
    shares = f"share below each centile is within {100 * gaps.max():.1f} points of its due"
    adequate = failed.empty and not (gaps > allowed).any()
    if adequate:
        sentences = [f"the fit is adequate. No Q-test has p below {_LEVEL}, and the {shares}."]
    elif (gaps > np.maximum(allowed, _POOR_GAP)).any():
        share, centile = cells.percent(below[gaps.argmax()], 1), CENTILES[gaps.argmax()]
        sentences = [
            f"the fit is poor, so don't use this chart: {share} of the rows lie below centile "
            f"{centile:g}."
        ]
    else:
        sentences = [f"the fit is not fully adequate. The {shares}."]
    if "skewness" in failed and fitted.settings.model == "normal":
        sentences.append(
            "The measure is skewed, and the normal model cannot be. Add a constant that makes "
            "every value positive, and fit the LMS model."
        )
    elif moments := [moment for moment in failed if moment != "kurtosis"]:
        sentences.append(
            f"In bands of {covariate}, z strays in its {listing(moments)}: see the worm plots, "
            f"look for wrong values, and try another {option('edf or scale', '--edf or --scale')}."
        )
    if "kurtosis" in failed:
        weight = "heavier" if tests["direction"]["kurtosis"] > 0 else "lighter"
        method = "LMS" if fitted.settings.model == "lms" else "a normal curve"
        sentences.append(
            f"The tails are {weight} than {method} can model: "
            f"{cells.percent(float(np.mean(np.abs(z) > 3)), 2)} of the z-scores lie beyond ±3, "
            "where 0.27% should. Don't rely on centiles beyond the 3rd and the 97th."
        )
    sentences += _cautions(fitted, covariate) + _imprecision(fitted.whole, covariates)
    if len(z) < _FEW_ROWS:
        sentences.append(
            f"With {len(z)} rows, the tests are weak and the outer centiles imprecise."
        )
    return adequate, " ".join(sentences)


def _cautions(fitted: Fitted, covariate: str) -> list[str]:
    """What no test of the rows can show."""
    rows, sentences = fitted.whole.rows, []
    first = rows.points[0]
    widest = int(np.diff(first).argmax())
    if first[widest + 1] - first[widest] > _WIDE_GAP * np.ptp(first):
        low, high = map(cells.exact, first[widest : widest + 2])
        sentences.append(
            f"No row has {covariate} between {low} and {high}, so the curves there are a guess."
        )
    outer = special.ndtri(np.array([[CENTILES[0]], [CENTILES[-1]]]) / 100)
    if (lacking := np.isnan(fitted.at_rows.value(outer)).any(axis=0)).any():
        ends = dict.fromkeys(map(cells.significant, first[lacking][[0, -1]]))
        sentences.append(
            f"For {plural(int(lacking.sum()), 'row')} at {covariate} {' to '.join(ends)}, "
            "the skewness is more than LMS can model, and an outer centile has no value."
        )
    return sentences


def _imprecision(fitted: Smooth, covariates: list[str]) -> list[str]:
    """The rows thin out towards the edge of the covered region, yet patients there get scores."""
    points = mesh([fitted.curves.spaced(place, 40) for place in range(len(covariates))])
    found = fitted.curves.at(points)
    lower, upper = centile_band(fitted, points, 0.0)
    margins = np.nan_to_num((found.z(upper) - found.z(lower)) / 2)
    if margins.max() < _WIDE_MARGIN:
        return []
    worst = map(cells.significant, points[:, margins.argmax()])
    where = listing(f"{name} {at}" for name, at in zip(covariates, worst, strict=True))
    return [
        f"Scores are rough where rows are few: at {where}, the median's 95% band is "
        f"±{margins.max():.1f} in z."
    ]


def _gain_in_words(gains: pd.Series, first: str, second: str) -> str:
    def change(gain: float) -> str:
        return f"{'falls' if gain > 0 else 'rises'} by {abs(gain):,.1f}"

    evidence = f"BIC {change(gains['bic_gain'])}"
    if not np.isnan(gains["held_out_gain"]):
        evidence += (
            f", and the held-out deviance {change(gains['held_out_gain'])} "
            f"(SE {gains['held_out_se']:,.1f})"
        )
    verdict = "helps" if gains["helps"] else "does not clearly help"
    return f"{second} {verdict}. Against {first} alone, {evidence}."
