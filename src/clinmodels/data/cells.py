"""What a column of text holds: numbers, categories, or numbers with mistakes among them."""

import re

import numpy as np
import pandas as pd

from clinmodels.data.numerals import NUMERAL, cells_of, matches, numbers_in
from clinmodels.data.ordering import level_order
from clinmodels.data.spellings import merged_spellings
from clinmodels.data.tables import fold
from clinmodels.errors import DataError

# Not 'Na' or 'Nan', which are sodium and names. #NV and #N/D are the German and Spanish #N/A.
MISSING_SPELLINGS = (
    *("", ".", "NA", "na", "N/A", "N/a", "n/a", "NaN", "nan", "NAN", "<NA>"),
    *("#N/A", "#n/a", "#NV", "#N/D", "#NULL!"),
)
MOST_NAMED_LEVELS = 10_000  # more are identifiers, which are taken exactly as they are spelt

_MOST_NUMBERED_LEVELS = 10
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|or more|[-–] ?\d+|to \d+)")
_AMOUNT = re.compile(r"([^\w\s]?) ?[0-9][0-9.,]* ?([^\W\d_][^\s_]{0,11}|[^\w\s]{0,2})")  # 70 kg, $5


def level_name(value: object) -> str:
    """A category's name, the same whether a number was stored as 2 or as 2.0."""
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value + 0, trim="-")
    return str(value).strip()


def spellings_of(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's place (-1 if missing) in a list of the column's names, which may repeat."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        return column.cat.codes.to_numpy(np.intp), [level_name(level) for level in levels]
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise DataError(
            f"Column {str(column.name)!r} holds lists or records. A cell should hold one value."
        ) from None
    names = [
        level_name(v) for v in (values.to_numpy() if values.dtype.kind == "f" else values.tolist())
    ]
    present = ~pd.Index(names, dtype=object).isin(MISSING_SPELLINGS)
    places = np.append(np.where(present, present.cumsum() - 1, -1), -1)
    return places[codes], [name for name, kept in zip(names, present, strict=True) if kept]


def as_categories(column: pd.Series, keep_case: bool = False) -> pd.Categorical:
    """Any column as named levels in their natural order, with variant spellings merged."""
    codes, names = spellings_of(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _recode(codes, names, pd.Index(names, dtype="str").unique())
    if len(names) > MOST_NAMED_LEVELS:
        levels = pd.Index(names, dtype="str").unique().sort_values()
        return _recode(codes, names, levels[np.argsort(numbers_in(levels), kind="stable")])
    if not keep_case:
        names = list(map(merged_spellings(names, codes).__getitem__, names))
    return _recode(codes, names, pd.Index(sorted(set(names), key=level_order), dtype="str"))


def means_numbers(categories: pd.Categorical) -> bool:
    """Whether text is meant as numbers, even if some of it is not a number."""
    levels = categories.categories
    numbers = numbers_in(levels)
    numeric = ~np.isnan(numbers) | np.array(matches(cells_of(levels), NUMERAL.pattern), bool)
    if numeric.all():
        return not levels.str.match(r"0\d").any()  # 001 is an identifier
    if numeric.sum() > _MOST_NUMBERED_LEVELS or _amounts(levels):
        return True
    numbers, others = numbers[numeric], levels[~numeric]
    counts = bool((numbers % 1 == 0).all()) if np.isfinite(numbers).all() else False
    if not counts and len(numbers) > 2:
        return True
    frequency = np.bincount(categories.codes[categories.codes >= 0], minlength=len(levels))
    share = frequency[numeric].sum() / frequency.sum()
    if counts and (np.diff(numbers) == 1).all() and all(_BAND.fullmatch(fold(o)) for o in others):
        # 0, 1, 2+ are grouped counts, but a rare <5 below 5, 6, 7 is a limit of detection.
        return bool(share >= 0.95 and others.str.match("[<≤]").any())
    return bool(share >= 0.5)


def _amounts(levels: pd.Index) -> bool:
    """Whether many levels are numbers with one unit typed beside them."""
    units = [found.groups() for level in levels[:1000] if (found := _AMOUNT.fullmatch(level))]
    return any(
        units.count(unit) > max(_MOST_NUMBERED_LEVELS, len(units) / 2) for unit in set(units)
    )


def _recode(codes: np.ndarray, names: list[str], levels: pd.Index) -> pd.Categorical:
    places = np.append(levels.get_indexer(pd.Index(names, dtype="str")), -1)
    return pd.Categorical.from_codes(places[codes], levels)
