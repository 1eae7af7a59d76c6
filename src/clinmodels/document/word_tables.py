"""Real Word tables, in the three-rule style of journals."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt
from rich.cells import cell_len

from clinmodels.document.blocks import Facts, Table
from clinmodels.errors import printable
from clinmodels.numerics.arrays import Vector

TEXT_WIDTH = 6.5  # inches
_SIZES = (9, 8, 7)  # of type, in points: the first at which a table fits
_PADDING = 0.055  # inches, on each side of a cell
_NARROWEST_TEXT = 12.0  # ems, below which a column of text wraps only as a last resort
_LONGEST_WORD = 20.0  # ems
_INDENT = 1.0  # ems, for a row name that starts with spaces
_ROWS_KEPT_TOGETHER = 12
# Calibri's widths in ems, rounded up so that bold fits too.
_EMS = {
    **dict.fromkeys(" \u00a0.,:;'|ijlI", 0.27),
    **dict.fromkeys("()[]-frtJ", 0.36),
    **dict.fromkeys("ABCDGHNOQRUV", 0.67),
    **dict.fromkeys("%mwMW@&", 0.85),
}

Rows = Sequence[Sequence[str]]


def add_table_styles(word: Any) -> None:
    for name in ("Table Text", "Table Number"):
        style = word.styles.add_style(name, word.styles["Normal"].type)
        style.base_style, style.font.size = word.styles["Normal"], Pt(_SIZES[0])
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(1), Pt(1), 1
    word.styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT


def add_facts(word: Any, facts: Facts) -> None:
    _add_rows(word, facts.shown(), [False, False], headed=False)


def add_table(word: Any, table: Table) -> None:
    columns, rows = table.shown()
    headings = [column.heading for column in columns]
    _add_rows(word, [headings, *rows], [column.numeric for column in columns], headed=True)


def _add_rows(word: Any, rows: Rows, numeric: list[bool], headed: bool) -> None:
    rows = [[printable(text) for text in row] for row in rows]
    size, widths, whole_numbers = _layout(rows, numeric, headed)
    table = _blank_table(word, widths)
    # python-docx looks a style up anew at each use, which would take most of the time.
    styles = [word.styles["Table Number" if right else "Table Text"].style_id for right in numeric]

    @cache
    def blank_row(first: bool, last: bool, kept: bool, indented: tuple[bool, ...]) -> Any:
        """A row is many times cheaper to copy than to format."""
        row = table.add_row()
        row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
        for column, cell in enumerate(row.cells):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = styles[column]
            paragraph.paragraph_format.keep_with_next = kept or None
            if indented[column]:
                paragraph.paragraph_format.left_indent = Pt(_INDENT * size)
            elif column and numeric[column - 1] and not numeric[column]:
                paragraph.paragraph_format.left_indent = Pt(size / 2)
            run = paragraph.add_run(" ")
            run.bold = (first if headed else column == 0) or None
            if size != _SIZES[0]:
                run.font.size = Pt(size)
            if headed and (first or last):
                _rule(cell, ["top", "bottom"] if first else ["bottom"])
        table._tbl.remove(row._tr)
        return row._tr

    last = len(rows) - 1
    for place, texts in enumerate(rows):
        kept = place < min(last, _ROWS_KEPT_TOGETHER) or place == last - 1
        indented = tuple(text.startswith(" ") for text in texts)
        row = deepcopy(blank_row(place == 0, place == last, kept, indented))
        for slot, text, right in zip(row.iter(qn("w:t")), texts, numeric, strict=True):
            slot.text = (_glued(text) if right and place and not whole_numbers else text).lstrip(
                " "
            )
        table._tbl.append(row)
    if headed:
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    word.add_paragraph(style="Table Text").paragraph_format.line_spacing = Pt(5)


def _blank_table(word: Any, widths: Vector) -> Any:
    table = word.add_table(0, len(widths))
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(width)
    margins, twips = OxmlElement("w:tblCellMar"), str(Inches(_PADDING).twips)
    for side in ("left", "right"):
        margins.append(OxmlElement(f"w:{side}", {qn("w:w"): twips, qn("w:type"): "dxa"}))
    table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    return table


def _layout(rows: Rows, numeric: list[bool], headed: bool) -> tuple[int, Vector, bool]:
    """The size of type, each column's width, and whether each cell of numbers keeps to one line.

    Headings wrap first, then text, then numbers.
    """
    columns, first = list(zip(*rows, strict=True)), int(headed)
    slack = _INDENT * ~np.array(numeric)

    def widest(texts: Iterable[Iterable[str]]) -> Vector:
        return np.array([max(map(_ems, column)) for column in texts]) + slack

    pieces = [
        _glued(" ".join(c)) if n else " ".join(c) for c, n in zip(columns, numeric, strict=True)
    ]
    words = np.minimum(widest(text.split(" ") for text in pieces), _LONGEST_WORD)
    cells = np.maximum(widest(column[first:] for column in columns), words)
    text = np.maximum(words, np.minimum(cells, _NARROWEST_TEXT))
    unbroken, broken = np.where(numeric, cells, text), np.where(numeric, words, text)
    room = 72 * (TEXT_WIDTH - 2 * _PADDING * len(columns))  # points

    attempts = [(size, ems) for size in _SIZES for ems in (unbroken, broken)]
    size, least = next((a for a in attempts if a[0] * a[1].sum() <= room), (_SIZES[-1], words))
    ems, whole = least, widest(columns)
    for wanted in (np.where(numeric, least, cells), cells, whole, whole + 1.2):
        wish = np.maximum(wanted - ems, 0)
        ems = ems + wish * np.clip((room / size - ems.sum()) / max(wish.sum(), 1e-9), 0, 1)
    widths = ems * size / 72 + 2 * _PADDING
    return size, widths * min(1, TEXT_WIDTH / widths.sum()), least is unbroken


def _glued(text: str) -> str:
    """So that a cell breaks before its interval, and not inside it."""
    return re.sub(r"(?<=\d) to (?=[-\d])", "\u00a0to\u00a0", text)


def _ems(text: str) -> float:
    return sum(_EMS.get(each) or 0.53 * cell_len(each) for each in text.lstrip(" "))


def _rule(cell: Any, sides: list[str]) -> None:
    """Headings sit on the rule beneath them."""
    borders = OxmlElement("w:tcBorders")
    for side in sides:
        borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
    cell._tc.get_or_add_tcPr().append(borders)
    if "top" in sides:
        cell._tc.tcPr.append(OxmlElement("w:vAlign", {qn("w:val"): "bottom"}))
