"""Numbers as people write them: with a decimal point or comma, and marks between thousands."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Cells = Any  # an Arrow array of text, null where empty

RAW_TEXT = pd.ArrowDtype(pa.string())  # a file's cells before they have types: leaner than 'str'
# The point of a number that a workbook stores as a number, and which so says nothing of how the
# numbers typed as text are written.
STORED_POINT = "\u2396"
LONGEST_EXACT = 2**53  # beyond which a float cannot hold every whole number

_PROBE = 500
_LONG_CODE = 10**7
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_SPACES = " \u00a0\u202f\u2009'’"
_WHOLE = r"[-+]?[0-9]+"
_PLAIN = rf"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}|[iI]nf(?:inity)?)"
_EITHER = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_TYPOGRAPHY = dict(zip("−－０１２３４５６７８９．", "--0123456789.", strict=True))


def _grouped(decimal: str) -> str:
    marks = ("," if decimal == "." else ".") + _SPACES
    return rf"[-+]?[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+(?:[{decimal}][0-9]*)?"


def _written(decimal: str) -> str:
    return rf"{_grouped(decimal)}|[-+]?(?:[0-9]+|[0-9]*[{decimal}][0-9]+){_EXPONENT}"


NUMERAL = re.compile(f"{_written('.')}|{_written(',')}|-?[0-9]+{STORED_POINT}[0-9]+{_EXPONENT}")


@dataclass(frozen=True)
class Marks:
    """What a column shows of its decimal mark."""

    shown: frozenset[str] = frozenset()  # by numbers that can be read in only one way
    open: str = ""  # a number such as 2.913, which can be read in two


def cells_of(texts: pd.Series | pd.Index) -> Cells:
    return pa.array((texts if texts.dtype == RAW_TEXT else texts.astype("str")).array)


def matches(cells: Cells, pattern: str) -> Cells:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def marks_in(cells: Cells) -> Marks:
    """Nothing, unless the cells are mostly numbers."""
    head = first_cells(cells)
    if not pc.mean(matches(head, NUMERAL.pattern), min_count=0).as_py() >= 0.5:
        return Marks()
    marks = _marks(head)
    return marks if marks.shown else _marks(pc.unique(cells).drop_null())


def plain_numbers(cells: Cells) -> pd.Series | None:
    """The cells as numbers, if each is one as a program writes it, and none loses a digit."""
    head = first_cells(cells)
    if not _all(matches(head, _PLAIN)) or _zero_padded(cells):
        return None
    whole = _all(matches(head, _WHOLE))
    for kind in (pa.int64(), pa.float64())[not whole :]:
        try:
            numbers = cells.cast(kind)
        except pa.ArrowInvalid:
            continue
        if kind == pa.int64():
            return whole_numbers(numbers)
        values = _series(numbers)
        too_long = whole and (values.abs() >= LONGEST_EXACT).any()
        return None if too_long and _all(matches(cells, _WHOLE)) else values
    return None


def whole_numbers(numbers: Any) -> pd.Series:
    """Arrow integers. With gaps they become floats, unless they are long enough to be codes."""
    if numbers.null_count:
        ends = pc.min_max(numbers).as_py().values()
        if max(abs(end or 0) for end in ends) >= _LONG_CODE:
            return numbers.cast(pa.int64()).to_pandas(types_mapper=lambda _: pd.Int64Dtype())
    return _series(numbers)


def respelt(cells: Cells, decimal: str) -> Cells:
    """Numbers written with this decimal mark, as a program writes them. Other text is spoilt."""
    if not _all(pc.string_is_ascii(cells)):
        for typed, plain in _TYPOGRAPHY.items():
            cells = pc.replace_substring(cells, typed, plain)
    grouped = matches(cells, _grouped(decimal))
    if pc.any(grouped).as_py():
        if decimal == "," and "." in _marks(pc.unique(cells)).shown:  # 2.913 beside 3.5
            grouped = pc.and_not(grouped, matches(cells, _EITHER))
        bare = pc.replace_substring_regex(cells, f"[^-0-9{decimal}]", "")
        cells = pc.if_else(grouped, bare, cells)
    return pc.replace_substring(cells, ",", ".") if decimal == "," else cells


def numbers_in(levels: pd.Index, decimal: str | None = None) -> np.ndarray:
    """Each text as a number, or NaN. Without a decimal mark, only plain numbers count."""
    cells = pc.utf8_trim_whitespace(cells_of(levels))
    cells = respelt(cells, decimal) if decimal else cells
    numbers = pc.if_else(matches(cells, _PLAIN), cells, None).cast(pa.float64())
    return np.array(numbers, float)


def _marks(cells: Cells) -> Marks:
    either = matches(cells, _EITHER)
    point, comma = matches(cells, _written(".")), matches(cells, _written(","))
    only = {".": pc.and_not(point, comma), ",": pc.and_not(comma, point)}
    shown = frozenset(mark for mark, found in only.items() if pc.any(found).as_py())
    return Marks(shown, pc.min(cells.filter(either)).as_py() or "")


def _zero_padded(cells: Cells) -> bool:
    """As the identifier 001 is."""
    zeros = cells.filter(pc.starts_with(cells, "0"))
    return not _all(matches(zeros.filter(pc.greater_equal(zeros, "00")), "0[eE].*"))


def _series(numbers: Any) -> pd.Series:
    """In memory of its own, as Arrow's is read-only."""
    parts = [part.to_numpy(zero_copy_only=False) for part in getattr(numbers, "chunks", [numbers])]
    return pd.Series(np.concatenate(parts or [[]]), copy=False)


def first_cells(cells: Cells) -> Cells:
    """Enough of a column to show what it cannot be."""
    head = cells[:_PROBE].drop_null()
    return head if len(head) > _PROBE // 10 else cells.drop_null()[:_PROBE]


def _all(tests: Cells) -> bool:
    return pc.all(tests, min_count=0).as_py()
