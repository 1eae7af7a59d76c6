"""A description as a Word document."""

import io
from datetime import UTC, datetime
from itertools import count
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from clinmodels.document.blocks import Document, Facts, Paragraph, Plot, Table
from clinmodels.document.word_tables import TEXT_WIDTH, add_facts, add_table, add_table_styles
from clinmodels.errors import printable

_TALLEST_FIGURE = 8.0  # inches, which leaves room for a caption


def render_word(document: Document) -> bytes:
    word = _blank_document()
    word.core_properties.title = printable(document.title)[:255]
    word.add_heading(printable(document.title), 1)
    tables, figures = count(1), count(1)
    for section in document.sections:
        blocks = section.shown()
        if section.title and blocks:
            word.add_heading(printable(section.title), 2)
        for place, block in enumerate(blocks):
            match block:
                case Paragraph():
                    paragraph = word.add_paragraph(printable(block.text))
                    leads = place == 0 and len(blocks) > 1 and isinstance(blocks[1], Table)
                    paragraph.paragraph_format.keep_with_next = leads or None
                case Facts():
                    add_facts(word, block)
                case Table():
                    if block.caption:
                        caption = _add_caption(word, f"Table {next(tables)}.", block.caption)
                        caption.paragraph_format.keep_with_next = True
                    add_table(word, block)
                case Plot():
                    _add_picture(word, block)
                    _add_caption(word, f"Figure {next(figures)}.", block.caption)
    buffer = io.BytesIO()
    word.save(buffer)
    return buffer.getvalue()


def _blank_document() -> Any:
    word: Any = docx.Document()
    about = word.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    # python-docx's template is a Word 2010 file, which later versions open in Compatibility Mode.
    for setting in word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    page = word.sections[0]
    page.left_margin = page.right_margin = (page.page_width - Inches(TEXT_WIDTH)) // 2
    for name, size in (("Normal", 10.5), ("Heading 1", 15), ("Heading 2", 12), ("Caption", 9)):
        font = word.styles[name].font
        font.name, font.size, font.color.rgb = "Calibri", Pt(size), RGBColor(0, 0, 0)
    word.styles["Caption"].font.bold = False
    word.styles["Caption"].paragraph_format.keep_together = True
    word.styles["Normal"].paragraph_format.space_after = Pt(6)
    word.styles["Heading 1"].paragraph_format.space_before = Pt(0)
    for name in ("Heading 1", "Heading 2"):
        word.styles[name].paragraph_format.space_after = Pt(4)
    add_table_styles(word)
    _number_pages(page.footer.paragraphs[0])
    return word


def _number_pages(footer: Any) -> None:
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    field = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
    field.append(footer.add_run("1")._r)
    footer._p.append(field)


def _add_caption(word: Any, number: str, text: str) -> Any:
    paragraph = word.add_paragraph(style="Caption")
    paragraph.add_run(number).bold = True
    paragraph.add_run(f" {printable(text).removesuffix('.')}.")
    return paragraph


def _add_picture(word: Any, plot: Plot) -> None:
    from clinmodels.document.figures import figure_bytes

    figure = plot.draw()
    width, height = figure.get_size_inches()
    shown = Inches(min(width, TEXT_WIDTH, _TALLEST_FIGURE * width / height))
    picture = word.add_picture(io.BytesIO(figure_bytes(figure, "png", dpi=300)), width=shown)
    picture._inline.docPr.set("descr", printable(plot.caption))
    layout = word.paragraphs[-1].paragraph_format
    layout.keep_with_next, layout.space_before, layout.space_after = True, Pt(10), Pt(2)
