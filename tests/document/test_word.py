import io

import docx
import pandas as pd
import pytest

import clinmodels as cm
from clinmodels.document.blocks import Document, Section, Table
from clinmodels.document.cells import text_column
from clinmodels.document.word import render_word


def test_a_report_has_real_tables_described_figures_and_page_numbers(tmp_path):
    cm.describe(cm.example("lbw"), by="low", columns=["age", "race"]).report(tmp_path / "t.docx")
    word = docx.Document(tmp_path / "t.docx")
    rows = {row.cells[0].text: row.cells for row in word.tables[-1].rows}
    assert [cell.text for cell in rows["white"][1:4]] == ["96 (50.8%)", "73 (56.2%)", "23 (39.0%)"]
    assert rows["white"][0].paragraphs[0].paragraph_format.left_indent > 0
    assert len(word.element.xpath("//wp:docPr[@descr]")) == len(word.inline_shapes) > 0
    assert word.sections[0].footer._element.xpath("//w:fldSimple/@w:instr") == ["PAGE"]


@pytest.mark.parametrize("count", [1, 7, 40])
@pytest.mark.parametrize("cell", ["", "121.0 (110.0 to 140.0)", "long " * 80, "x" * 300])
def test_a_table_stays_between_the_margins(count, cell):
    columns = [text_column(f"Group {place}", 0) for place in range(count)]
    table = Table(None, pd.DataFrame([[cell]]), columns)
    word = docx.Document(io.BytesIO(render_word(Document("", "", [Section("", [table])]))))
    page, widths = word.sections[0], [column.width for column in word.tables[0].columns]
    assert min(widths) > 0
    assert sum(widths) <= 1.002 * (page.page_width - page.left_margin - page.right_margin)
