"""The rows at the edges of a sheet that are not patients: units, totals and footnotes."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from clinmodels.data.cells import MISSING_SPELLINGS
from clinmodels.data.columns import as_text, tidy
from clinmodels.data.numerals import NUMERAL, STORED_POINT, Cells, first_cells, matches, numbers_in
from clinmodels.data.tables import fold
from clinmodels.numerics.arrays import Vector

_MOST_NOTES = 20
_DASHES = ("-", "--", "–", "—")
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt\w*|insgesamt|suma|totales|合计|总计"
    r"|mean|average|mittelwert|durchschnitt|media|promedio|平均值?|均值"
    r"|sd|std\.?( ?dev\.?)?|standard deviation|mediana?|min(imum)?|max(imum)?|n|count):?"
)


def extent(columns: list[Cells]) -> tuple[int, int]:
    """The first row of patients, and the row after the last."""
    rows = last = len(columns[0])
    if len(columns) < 2 or rows < 4:
        return 0, rows
    floor = max(3, rows - _MOST_NOTES)
    while last > floor and _is_note(columns, last - 1):
        last -= 1
    top = last
    while top > floor and _is_called_summary(columns, top - 1):
        top -= 1
    # A name is not enough: some row must hold a column's sum or mean.
    for start in range(top, last):
        if any(any(_summarises(columns, row, start)) for row in range(start, last)):
            return int(_is_note(columns, 0)), start
    if last > floor and _is_bare_total(columns, last - 1):
        last -= 1
    return int(_is_note(columns, 0)), last


def _row(columns: list[Cells], row: int) -> list[tuple[Cells, str]]:
    texts = ((cells, (cells[row].as_py() or "").strip()) for cells in columns)
    filled = [(cells, text) for cells, text in texts if text not in MISSING_SPELLINGS]
    return [(cells, text) for cells, text in filled if text not in _DASHES] or filled


def _is_alone(cells: Cells, row: int) -> bool:
    return pc.sum(pc.equal(cells, cells[row])).as_py() == 1


def _is_note(columns: list[Cells], row: int) -> bool:
    """Whether the row has nothing but words, each alone in a column of numbers."""
    found = _row(columns, row)
    for cells, text in found:
        if NUMERAL.fullmatch(text.lstrip("<>≤≥= ")):
            return False
        numbers = pc.mean(matches(tidy(first_cells(cells)), NUMERAL.pattern)).as_py() or 0
        if numbers <= 0.5 or not _is_alone(cells, row):
            return False
    texts = {text for _, text in found}
    everywhere = len(found) > 1 and len(texts) == 1 and texts.isdisjoint(_DASHES)  # as 'refused'
    return bool(found) and not everywhere


def _is_called_summary(columns: list[Cells], row: int) -> bool:
    """By a word that no other row has, as they would if it were a total gastrectomy."""
    found = _row(columns, row)
    return bool(found and _SUMMARY.fullmatch(fold(found[0][1])) and _is_alone(found[0][0], row))


def _is_bare_total(columns: list[Cells], row: int) -> bool:
    """Whether the row lacks the first cell that all others have, and holds nothing but sums."""
    found = _row(columns, row)
    if not found or found[0][0] is columns[0] or tidy(columns[0][:row]).null_count:
        return False
    return all(_summarises(columns, row, row, means=False))


def _summarises(columns: list[Cells], row: int, end: int, means: bool = True) -> Iterator[bool]:
    """For each cell of the row, whether it is the sum or the mean of its column above `end`."""
    for cells, text in _row(columns, row):
        yield any(_agrees(cells[:end], text, decimal, means) for decimal in ".,")


def _agrees(cells: Cells, text: str, decimal: str, means: bool) -> bool:
    def numbers(texts: pd.Index) -> Vector:
        found = numbers_in(texts.str.replace(STORED_POINT, decimal), decimal)
        return found[np.isfinite(found)]

    stated = numbers(pd.Index([text]))
    if not len(stated) or np.count_nonzero(parts := numbers(pd.Index(as_text(cells)))) < 2:
        return False
    rounding = 0.5 * 10.0 ** -len(text.replace(STORED_POINT, decimal).partition(decimal)[2])
    summaries = [parts.sum(), parts.mean()][: 1 + means]
    return bool(np.isclose(summaries, stated[0], rtol=1e-9, atol=rounding).any())
