"""Where the table lies in a sheet of text: its header, and the rows that are not patients."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from clinmodels.data.assumptions import assume, counted
from clinmodels.data.cells import MISSING_SPELLINGS
from clinmodels.data.columns import as_text, tidy
from clinmodels.data.numerals import NUMERAL, STORED_POINT, Cells, matches, numbers_in
from clinmodels.data.tables import fold
from clinmodels.errors import DataError, option
from clinmodels.numerics.arrays import Mask

Rows = Sequence[Sequence[str]]
HEAD = 100  # the rows in which the header is sought

_MOST_NOTES = 20
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt\w*|insgesamt|suma|totales|合计|总计):?")


def find_header(name: str, rows: Rows, header: int | None) -> int:
    """The place of the row of column names, below any titles and names of groups of columns."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    widths = [len(cells) for cells in filled]
    if not any(widths):
        raise DataError(f"There are no rows in {name}.")
    if header is not None:
        if header > len(rows) or not widths[header - 1]:
            raise DataError(f"Row {header} of {name} is empty, so it cannot be the header.")
        return header - 1
    usual = median(width for width in widths if width)
    wide = [p for p, width in enumerate(widths) if width > usual / 2 and width >= min(2, usual)]
    wide = [place for place in wide if not _is_remark(filled[place])] or wide
    found = wide[0]
    for place in wide[1:]:
        if not _could_be_names(rows[place], rows[place + 1 :]):
            break
        apart = not all(widths[found:place]) and _has_numbers(rows[place + 1 :])
        if widths[place] + apart > widths[found]:
            found = place
    return found


def table_below(
    name: str, header: Sequence[str], columns: list[Cells], above: Rows
) -> pd.DataFrame:
    """Columns of text under their names, without the empty rows, units, totals and footnotes."""
    names = [" ".join(cell.replace(STORED_POINT, ".").split()) for cell in header]
    kept = [p for p, cells in enumerate(columns) if names[p] or _filled(cells).any()]
    columns = [columns[place] for place in kept]
    empty = empty_rows(columns)
    if len(columns) == 1:  # here an empty row is a missing value, unless nothing follows it
        empty = np.logical_and.accumulate(empty[::-1])[::-1]
    inner = int(empty[: len(empty) - int(np.argmin(empty[::-1]))].sum()) if len(empty) else 0
    if empty.any():
        columns = [cells.filter(~empty) for cells in columns]
    first, last = _extent(columns)
    data = pd.DataFrame({place: as_text(cells[first:last]) for place, cells in enumerate(columns)})
    data.columns = [names[place] or f"column{place + 1}" for place in kept]
    data.attrs["source"] = name
    if any(cell.strip() for row in above for cell in row):
        assume(data, f"the header is row {len(above) + 1}")
    if first:
        assume(data, "the row below the header holds units")
    if inner:
        assume(data, f"{counted(inner, 'empty row')} skipped")
    if below := len(columns[0]) - last:
        assume(data, f"{counted(below, 'row')} of totals or notes skipped at the end")
    return data


def empty_rows(columns: list[Cells]) -> Mask:
    rows = np.arange(len(columns[0]))
    empty = np.zeros(len(rows), bool)
    for place, cells in enumerate(columns):
        if len(rows):
            rows = rows[~_filled(cells.take(rows) if place else cells)]
    empty[rows] = True
    return empty


def header_advice() -> str:
    return f"If the header is another row, give its number with {option('header=', '--header')}."


def _filled(cells: Cells) -> Mask:
    return np.array(pc.not_equal(pc.utf8_trim_whitespace(cells), "").fill_null(False), bool)


def _is_remark(cells: list[str]) -> bool:
    return (cells[0].startswith("# ") and len(cells) <= 3) or (
        cells[0].endswith(":") and len(cells) <= 2
    )


def _has_numbers(rows: Rows) -> bool:
    return any(NUMERAL.fullmatch(cell.strip()) for row in rows for cell in row)


def _could_be_names(row: Sequence[str], below: Rows) -> bool:
    """Names are not numbers or missing values, and don't come again in their columns."""
    names = {(place, cell.strip()) for place, cell in enumerate(row) if cell.strip()}
    if _has_numbers([row]) or any(name in MISSING_SPELLINGS for _, name in names):
        return False
    again = Counter((p, cell.strip()) for later in below for p, cell in enumerate(later))
    return bool(below) and not any(again[name] for name in names)


def _extent(columns: list[Cells]) -> tuple[int, int]:
    """The first row of patients, and the row after the last."""
    rows = last = len(columns[0])
    if len(columns) < 2 or rows < 4:
        return 0, rows
    while last > max(3, rows - _MOST_NOTES) and (
        _is_note(columns, last - 1) or _is_total(columns, last - 1)
    ):
        last -= 1
    return int(_is_note(columns, 0)), last


def _row(columns: list[Cells], row: int) -> list[tuple[Cells, str]]:
    texts = ((cells, (cells[row].as_py() or "").strip()) for cells in columns)
    return [(cells, text) for cells, text in texts if text not in MISSING_SPELLINGS]


def _is_note(columns: list[Cells], row: int) -> bool:
    """Whether the row has nothing but words, each alone in a column of numbers."""
    found = _row(columns, row)
    for cells, text in found:
        if NUMERAL.fullmatch(text.lstrip("<>≤≥= ")):
            return False
        head = tidy(cells[:HEAD])
        numbers = pc.mean(matches(head, NUMERAL.pattern)).as_py() or 0
        if numbers <= 0.5 or pc.sum(pc.equal(cells, cells[row])).as_py() > 1:
            return False
    return len({text for _, text in found}) > (len(found) > 1)  # not 'refused' in every column


def _is_total(columns: list[Cells], row: int) -> bool:
    """Whether the row is called a total, and does hold the sum of a column."""
    found = _row(columns, row)
    if not found or not _TOTAL.fullmatch(fold(found[0][1])):
        return False
    if pc.sum(pc.equal(found[0][0], found[0][0][row])).as_py() > 1:  # as of a gastrectomy
        return False
    for cells, _ in found[1:]:
        texts = pd.Index(as_text(cells[: row + 1]))
        for decimal in ".,":
            numbers = numbers_in(texts.str.replace(STORED_POINT, decimal), decimal)
            parts = numbers[:-1][np.isfinite(numbers[:-1])]
            if np.count_nonzero(parts) > 1 and np.isclose(parts.sum(), numbers[-1], rtol=1e-3):
                return True
    return False
