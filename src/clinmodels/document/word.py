"""A description as a Word document, with real tables in the three-rule style of journals."""

import io
from collections.abc import Sequence
from itertools import count
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from clinmodels.document.blocks import Document, Facts, Paragraph, Plot, Table
from clinmodels.errors import printable

_TEXT_WIDTH = 6.5  # inches
_CHARACTER = 0.068  # inches, in a table


def render_word(document: Document) -> bytes:
    word = _blank_document()
    word.core_properties.title = printable(document.title)[:255]
    word.add_heading(printable(document.title), 1)
    tables, figures = count(1), count(1)
    for section in document.sections:
        if section.title and section.shown():
            word.add_heading(printable(section.title), 2)
        for block in section.shown():
            match block:
                case Paragraph():
                    word.add_paragraph(printable(block.text))
                case Facts():
                    _add_table(word, block.shown(), [False, False], headed=False)
                case Table():
                    if block.caption:
                        caption = _add_caption(word, f"Table {next(tables)}.", block.caption)
                        caption.paragraph_format.keep_with_next = True
                    columns, rows = block.shown()
                    headings = [column.heading for column in columns]
                    _add_table(word, [headings, *rows], [c.numeric for c in columns], headed=True)
                case Plot():
                    _add_picture(word, block)
                    _add_caption(word, f"Figure {next(figures)}.", block.caption)
    buffer = io.BytesIO()
    word.save(buffer)
    return buffer.getvalue()


def _blank_document() -> Any:
    word: Any = docx.Document()
    word.core_properties.author = word.core_properties.comments = ""
    page = word.sections[0]
    page.left_margin = page.right_margin = (page.page_width - Inches(_TEXT_WIDTH)) // 2
    for name, size in (("Normal", 10.5), ("Heading 1", 15), ("Heading 2", 12), ("Caption", 9)):
        font = word.styles[name].font
        font.name, font.size, font.color.rgb = "Calibri", Pt(size), RGBColor(0, 0, 0)
    word.styles["Caption"].font.bold = False
    word.styles["Normal"].paragraph_format.space_after = Pt(6)
    for name in ("Table Text", "Table Number"):
        style = word.styles.add_style(name, word.styles["Normal"].type)
        style.base_style, style.font.size = word.styles["Normal"], Pt(9)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(1), Pt(1), 1
    word.styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    return word


def _add_caption(word: Any, number: str, text: str) -> Any:
    paragraph = word.add_paragraph(style="Caption")
    paragraph.add_run(number).bold = True
    paragraph.add_run(f" {printable(text)}")
    return paragraph


def _add_picture(word: Any, plot: Plot) -> None:
    from clinmodels.document.figures import png_bytes

    figure = plot.draw()
    width = min(
        figure.get_figwidth(), _TEXT_WIDTH, 8 * figure.get_figwidth() / figure.get_figheight()
    )
    word.add_picture(io.BytesIO(png_bytes(figure, dpi=300)), width=Inches(width))
    word.paragraphs[-1].paragraph_format.keep_with_next = True


def _add_table(word: Any, rows: Sequence[Sequence[str]], numeric: list[bool], headed: bool) -> None:
    table = word.add_table(len(rows), len(numeric))
    table.autofit = False
    widths = _widths(rows, numeric, headed)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(width)
    # python-docx looks a style up anew at each use, which would take most of the time.
    styles = [word.styles["Table Number" if right else "Table Text"].style_id for right in numeric]
    for place, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
        for column, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            cell.width = Inches(widths[column])
            paragraph = cell.paragraphs[0]
            paragraph._p.style = styles[column]
            paragraph.add_run(printable(text)).bold = (place if headed else column) == 0 or None
            paragraph.paragraph_format.keep_with_next = place < min(len(rows) - 1, 12) or None
            if headed and place in (0, len(rows) - 1):
                _rule(cell, ["bottom"] if place else ["top", "bottom"])
    if headed:
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    word.add_paragraph(style="Table Text")


def _widths(rows: Sequence[Sequence[str]], numeric: list[bool], headed: bool) -> list[float]:
    """Numbers never wrap; headings and text do, and text gives way first."""
    widths = []
    for heading, *cells in zip(*rows, strict=True):
        longest = max(map(len, [*(heading.split() if headed else [heading]), *cells, ""]))
        widths.append(0.2 + _CHARACTER * max(longest, min(len(heading), 12)))
    while sum(widths) > _TEXT_WIDTH:
        texts = [place for place, right in enumerate(numeric) if not right and widths[place] > 1.2]
        widest = max(texts or range(len(widths)), key=widths.__getitem__)
        widths[widest] *= 0.97
    return widths


def _rule(cell: Any, sides: list[str]) -> None:
    borders = OxmlElement("w:tcBorders")
    for side in sides:
        borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
    cell._tc.get_or_add_tcPr().append(borders)
