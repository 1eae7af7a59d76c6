"""How numbers are written for readers, and the table columns that write them so."""

import math
from collections.abc import Callable, Hashable

from clinmodels.document.blocks import Column, Row

Format = Callable[[float], str]


def fixed(value: float, digits: int = 3) -> str:
    """Blank where there is no value, and never '-0.000'."""
    return "" if math.isnan(value) else f"{value:z.{digits}f}"


def significant(value: float, digits: int = 3) -> str:
    """At least `digits` significant figures, for values whose scale is the user's."""
    if value == 0 or not math.isfinite(value):
        return fixed(value, 0)
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits - 1}e}"
    return fixed(value, max(0, digits - 1 - math.floor(math.log10(abs(value)))))


def ratio(value: float, lower: float = math.nan, upper: float = math.nan) -> tuple[str, str]:
    """An odds or hazard ratio and its interval, with more decimals where all lie near 1."""
    reach = max(
        (abs(each - 1) for each in (value, lower, upper) if not math.isnan(each)), default=1
    )
    digits = min(7, 1 - math.floor(math.log10(reach))) if 0 < reach < 0.1 else 2

    def write(each: float) -> str:
        return fixed(each, digits) if 0.1 <= each < 10 else significant(each)

    return write(value), span(lower, upper, write)


def exact(value: float) -> str:
    """A value from the data, without trailing zeros."""
    return "" if math.isnan(value) else f"{value:z.7g}"


def count(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.0f}"


def percent(share: float, digits: int = 0) -> str:
    """A share, with more decimals where it would otherwise read as none or all."""
    if math.isnan(share):
        return ""
    while digits < 4 and 0 < min(share, 1 - share) * 100 < 0.5 * 10**-digits:
        digits += 1
    return f"{share * 100:z.{digits}f}%"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else fixed(p)


def p_equals(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {fixed(p)}"


def chi_square(statistic: float, df: float, p: float) -> str:
    return f"chi-square {statistic:.2f} on {df:.0f} df, {p_equals(p)}"


def span(lower: float, upper: float, write: Format = fixed) -> str:
    return "" if math.isnan(lower) or math.isnan(upper) else f"{write(lower)} to {write(upper)}"


def number_column(heading: str, key: Hashable, write: Format = fixed) -> Column:
    return Column(heading, lambda row: write(row[key]))


def text_column(heading: str, key: Hashable) -> Column:
    return Column(heading, lambda row: str(row[key]), numeric=False)


def interval_column(
    heading: str = "95% CI", write: Format = fixed, lower: str = "lower", upper: str = "upper"
) -> Column:
    return Column(heading, lambda row: span(row[lower], row[upper], write))


def ratio_columns(heading: str, prefix: str = "") -> list[Column]:
    """Of a table's `ratio`, and of its `lower` and `upper` limits."""

    def texts(row: Row) -> tuple[str, str]:
        return ratio(*(row[prefix + key] for key in ("ratio", "lower", "upper")))

    return [Column(heading, lambda row: texts(row)[0]), Column("95% CI", lambda row: texts(row)[1])]


def estimate_column(heading: str, key: str) -> Column:
    """To two decimals, with the limits in the columns that end in `_lower` and `_upper`."""

    def cell(row: Row) -> str:
        estimate, lower, upper = (fixed(row[key + end], 2) for end in ("", "_lower", "_upper"))
        return f"{estimate} ({lower} to {upper})" if lower and upper else estimate

    return Column(heading, cell)
