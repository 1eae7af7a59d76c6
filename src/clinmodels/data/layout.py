"""Where the table lies in a sheet of text: its header, and the rows below it."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.arrays import ArrowExtensionArray

from clinmodels.data.assumptions import assume
from clinmodels.data.cells import MISSING_SPELLINGS
from clinmodels.data.margins import extent
from clinmodels.data.numerals import NUMERAL, STORED_POINT, Cells
from clinmodels.errors import DataError, option, plural
from clinmodels.numerics.arrays import Mask

Rows = Sequence[Sequence[str]]
HEAD = 100  # the rows in which the header is sought


def find_header(name: str, rows: Rows, header: int | None) -> int:
    """The place of the row of column names, below any titles and names of groups of columns."""
    filled = [list(filter(None, map(str.strip, row))) for row in rows]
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
    if all(NUMERAL.fullmatch(cell) for cell in filled[found]):
        raise DataError(
            f"Row {found + 1} of {name} holds only numbers, where the names of the columns should "
            "be. Add a row of names, or give the number of the row that has them with "
            f"{option('header=', '--header')}."
        )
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
    first, last = extent(columns)
    data = pd.DataFrame(dict(enumerate(ArrowExtensionArray(c[first:last]) for c in columns)))
    data.columns = [names[place] or f"column{place + 1}" for place in kept]
    data.attrs["source"] = name
    if any(cell.strip() for row in above for cell in row):
        assume(data, f"the header is row {len(above) + 1}")
    if first:
        assume(data, "the row below the header holds units")
    if inner:
        assume(data, f"{plural(inner, 'empty row')} skipped")
    if below := len(columns[0]) - last:
        assume(data, f"{plural(below, 'row')} of totals or notes skipped at the end")
    return data


def empty_rows(columns: list[Cells]) -> Mask:
    fullest, *others = sorted(columns, key=lambda cells: cells.null_count)
    empty = ~_filled(fullest)
    for cells in others:
        if not empty.any():
            break
        empty[empty] = ~_filled(cells.filter(empty))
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
