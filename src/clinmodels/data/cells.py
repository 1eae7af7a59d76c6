"""What a column of text holds: numbers, categories, or numbers with mistakes among them."""

import re

import numpy as np
import pandas as pd

from clinmodels.data.tables import fold

MISSING_TEXTS = frozenset({"", "na", "n/a", "nan", ".", "#n/a"})
YES = frozenset({"yes", "y", "true", "t", "si", "sí", "ja", "wahr", "verdadero", "是"})
NO = frozenset({"no", "n", "false", "f", "nein", "falsch", "falso", "否"})

_MOST_NUMBERED_LEVELS = 10
_BAND = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|or more|- ?\d+|to \d+)")


def level_name(value: object) -> str:
    """A category's name, the same whether a number was stored as 2 or as 2.0."""
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")
    return str(value).strip()


def as_categories(column: pd.Series) -> pd.Categorical:
    """Any column as named levels in their natural order, with variant spellings merged."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
        names = [level_name(value) for value in values]
        return _recode(codes, names, list(dict.fromkeys(names)))
    codes, values = pd.factorize(column)
    names = [level_name(value) for value in values]
    frequency = np.bincount(codes[codes >= 0], minlength=len(names))
    commonest: dict[str, str] = {}
    for _, name in sorted(zip(-frequency, names, strict=True)):
        commonest.setdefault(fold(name), name)
    levels = [name for key, name in commonest.items() if key not in MISSING_TEXTS]
    return _recode(codes, [commonest[fold(name)] for name in names], sorted(levels, key=_order))


def numbers_in(levels: pd.Index) -> np.ndarray:
    """Each level as a number, or NaN."""
    return pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").to_numpy(float)


def means_numbers(categories: pd.Categorical) -> bool:
    """Whether text is meant as numbers, even if some of it is not a number."""
    levels = categories.categories
    numeric = ~np.isnan(numbers_in(levels))
    if numeric.all():
        return not any(re.match(r"0\d", level) for level in levels)  # 001 is an identifier
    if numeric.sum() > _MOST_NUMBERED_LEVELS:
        return True
    frequency = np.bincount(categories.codes[categories.codes >= 0], minlength=len(levels))
    share = frequency[numeric].sum() / frequency.sum()
    banded = all(_BAND.fullmatch(fold(level)) for level in levels[~numeric])  # as in 0, 1, 2+
    return bool(share >= (0.95 if banded else 0.5))


def _recode(codes: np.ndarray, names: list[str], levels: list[str]) -> pd.Categorical:
    index = pd.Index(levels, dtype="str")
    places = np.append(index.get_indexer(pd.Index(names, dtype="str")), -1)
    return pd.Categorical.from_codes(places[codes], index)


def _order(level: str) -> tuple[int, float, list[str | int]]:
    """Numbers by value, 'no' before 'yes', and 'stage 2' before 'stage 10'."""
    key = fold(level)
    if re.fullmatch(r"-?\d+(\.\d+)?", key):
        return 0, float(key), []
    parts = re.split(r"(\d{1,18})", key)
    words = [int(part) if place % 2 else part for place, part in enumerate(parts)]
    return (0 if key in NO and len(key) > 1 else 1), np.inf, words
