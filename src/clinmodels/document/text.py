"""A description as plain, aligned text for a terminal or a log."""

import textwrap

from rich.cells import cell_len

from clinmodels.document.blocks import Block, Document, Facts, Paragraph, Plot, Table
from clinmodels.errors import printable

_WIDTH = 88
_INDENT = "  "


def render_text(document: Document) -> str:
    title = printable(document.title)
    parts = [f"{title}\n{'=' * min(cell_len(title), _WIDTH)}"]
    for section in document.sections:
        blocks = ["\n".join(_INDENT + line for line in _lines(block)) for block in section.shown()]
        if blocks:
            heading = f"{printable(section.title)}\n" if section.title else ""
            parts.append(heading + "\n\n".join(blocks))
    return "\n\n".join(parts)


def _lines(block: Block) -> list[str]:
    match block:
        case Paragraph():
            return _wrap(block.text, _WIDTH - len(_INDENT))
        case Facts():
            return _fact_lines(block)
        case Table():
            return _table_lines(block)
        case Plot():
            return []


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)


def _fact_lines(facts: Facts) -> list[str]:
    pairs = [(printable(label), text) for label, text in facts.shown()]
    width = max(cell_len(label) for label, _ in pairs) + 2
    return [
        _pad("" if place else label, width, right=False) + line
        for label, text in pairs
        for place, line in enumerate(_wrap(text, max(_WIDTH - len(_INDENT) - width, 40)))
    ]


def _table_lines(table: Table) -> list[str]:
    columns, body = table.shown()
    rows = [[printable(cell) for cell in row] for row in [[c.heading for c in columns], *body]]
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join(
            _pad(cell, width, column.numeric)
            for cell, width, column in zip(row, widths, columns, strict=True)
        ).rstrip()
        for row in rows
    ]


def _pad(text: str, width: int, right: bool) -> str:
    space = " " * (width - cell_len(text))
    return space + text if right else text + space
