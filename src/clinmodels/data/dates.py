"""Dates, stored as such or written as text, as days for a condition to compare."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from clinmodels.data.cells import MISSING_SPELLINGS
from clinmodels.data.tables import column_name, column_of, row_name
from clinmodels.errors import DataError, FormulaError, option
from clinmodels.numerics.arrays import Vector

_MONTHS = (
    *("jan ene", "feb", "mar mär mrz", "apr abr", "may mai", "jun"),
    *("jul", "aug ago", "sep", "oct okt", "nov", "dec dez dic"),
)
_MONTH = {name: str(number) for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_NAMED = rf"(?:{'|'.join(_MONTH)})[a-z]*\.?"
_TIME = (
    r"(?:[ t:]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|[-+]\d\d(?::?\d\d)?)?)?"
)
_FORMS = [
    re.compile(f"^{form}{_TIME}$")
    for form in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<day>\d\d?)[-. ]*(?P<month>{_NAMED})[- ]?(?P<year>\d{{4}})",
        rf"(?P<month>{_NAMED}) (?P<day>\d\d?),? (?P<year>\d{{4}})",
        r"(?P<first>\d\d?)[-/.](?P<next>\d\d?)[-/.](?P<year>\d{4})",
    )
]
_SHORT_YEAR = re.compile(rf"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d|\d\d?-{_NAMED}-\d\d")
_PROBE = 50


def holds_dates(column: pd.Series) -> bool:
    """Whether a column holds dates, by its type or by most of its text."""
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    if column.dtype.kind not in "OU" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    texts = [str(cell).strip().lower() for cell in column.dropna().iloc[:_PROBE]]
    texts = [text for text in texts if text not in MISSING_SPELLINGS]
    dated = sum(any(form.fullmatch(text) for form in (*_FORMS, _SHORT_YEAR)) for text in texts)
    return dated > len(texts) / 2


def holds_times(column: pd.Series) -> bool:
    """Times of day, or lengths of time."""
    kind = types.infer_dtype(column) if column.dtype.kind == "O" else ""
    return column.dtype.kind == "m" or kind.startswith("time")


def days_in(data: pd.DataFrame, name: str) -> Vector:
    """Days since 1970 by the clock on the wall, with the time of day as a fraction."""
    name, column = column_name(data, name), column_of(data, name)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "M" and not isinstance(column.dtype, pd.ArrowDtype):
        return _days(column.dt.tz_localize(None))
    codes, values = pd.factorize(column)
    texts = pd.Series([str(value).strip() for value in values], dtype=object)
    fields = _fields(texts)
    if fields["first"].notna().any():
        day, month = (
            ("first", "next") if _day_first(data, name, fields, texts) else ("next", "first")
        )
        fields = fields.fillna({"day": fields[day], "month": fields[month]})
    days = _assemble(fields)
    unread = np.append(np.isnan(days) & ~texts.isin(MISSING_SPELLINGS), False)[codes]
    if unread.any():
        row = int(unread.argmax())
        raise DataError(
            f"Column {name!r} should hold dates, but {row_name(data, row)} has "
            f"{texts[codes[row]]!r}. Write it with the full year, as in 2020-01-31, or leave it "
            "empty."
        )
    return np.append(days, np.nan)[codes]


def day_of(text: str) -> float:
    """A date in a condition."""
    day = _assemble(_fields(pd.Series([text.strip()], dtype=object)))[0]
    if np.isnan(day):
        raise FormulaError(f"Write the date {text!r} as year, month and day, as in '2020-01-31'.")
    return float(day)


def _fields(texts: pd.Series) -> pd.DataFrame:
    lower = texts.str.lower()
    fields = pd.concat([lower.str.extract(form).dropna(subset="year") for form in _FORMS])
    fields = fields.reindex(texts.index).astype(object)
    fields["month"] = [_MONTH.get(str(month)[:3], month) for month in fields["month"]]
    half = fields.pop("half")
    fields = fields.astype(float)
    fields["hour"] = fields["hour"].where(half.isna(), fields["hour"] % 12 + 12 * (half == "pm"))
    return fields


def _day_first(data: pd.DataFrame, name: str, fields: pd.DataFrame, texts: pd.Series) -> bool:
    if "dates" in data.attrs:
        return data.attrs["dates"] == "dmy"
    day_first, month_first = (fields["first"] > 12).any(), (fields["next"] > 12).any()
    example = texts[fields["first"].first_valid_index()]
    day_first |= "." in example[:3] and not month_first  # where dots are used, the day is first
    if day_first == month_first:
        raise DataError(
            f"Column {name!r} has dates such as {example!r}, "
            "and doesn't show whether the day or the month comes first. Say which with "
            + option('cm.read(..., dates="dmy") or "mdy".', "--dates dmy or --dates mdy.")
        )
    return bool(day_first)


def _assemble(fields: pd.DataFrame) -> Vector:
    known = fields[["year", "month", "day"]].dropna().astype(int).astype(str)
    written = known["year"].str.zfill(4) + "-" + known["month"] + "-" + known["day"]
    dates = pd.to_datetime(written, format="%Y-%m-%d", errors="coerce").reindex(fields.index)
    seconds = fields[["hour", "minute", "second"]].fillna(0) @ np.array([3600, 60, 1])
    return _days(dates + pd.to_timedelta((seconds * 1e6).round().astype("int64"), unit="us"))


def _days(moments: pd.Series) -> Vector:
    since = moments.to_numpy("datetime64[us]") - np.datetime64("1970-01-01", "us")
    return since / np.timedelta64(1, "D")
