"""Written tables, read back by Python's own csv module and by openpyxl."""

import csv
import io
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinmodels as cm
from clinmodels.document.delimited import write_csv
from clinmodels.document.sheets import save_table


def written(table, decimal="."):
    stream = io.StringIO(newline="")
    write_csv(table, stream, decimal)
    stream.seek(0)
    return list(csv.reader(stream, delimiter=";" if decimal == "," else ","))


@given(
    st.lists(st.tuples(st.text('a1 ,;."\r\né'), st.floats(allow_nan=False)), min_size=1),
    st.sampled_from(".,"),
)
def test_text_and_numbers_come_back(rows, decimal):
    rows = [(f"x{text}", number) for text, number in rows]
    names, *found = written(pd.DataFrame(rows, columns=['a,;"', "b"]), decimal)
    assert names == ['a,;"', "b"]
    assert [(text, float(number.replace(decimal, "."))) for text, number in found] == rows


def test_only_what_could_run_is_marked_as_text():
    risky = ["=1", "+A1", "-1-2", "@x", " =1", "\u00a0=1", "\u3000\n-x", "\tx", "\rx"]
    inert = ["-1.5", "+3", "-1e-5", "-1,5", "++", "+/-", "-", "a=b"]
    table = pd.DataFrame({"=name": [*risky, *inert, None], "n": 1})
    for kind in ("str", "category", object):
        found = [row[0] for row in written(table.astype({"=name": kind}))]
        assert found == ["'=name", *(f"'{text}" for text in risky), *inert, ""]


def test_a_long_table_keeps_its_order_and_its_identifiers():
    table = pd.DataFrame({"row": range(12_000), "id": np.arange(12_000) * 1e8, "gap": np.nan})
    assert written(table)[1:] == [[str(row), str(row * 10**8), ""] for row in range(12_000)]


def test_a_workbook_keeps_types_and_long_identifiers(tmp_path):
    day = datetime(2020, 1, 31, 8, 30)
    table = pd.DataFrame(
        {"id": [110101199003071234, 7], "x": [np.inf, 1.5], "day": [day, None], "ill": [True, None]}
    )
    save_table(table, tmp_path / "rows.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "rows.xlsx").active.values)[1:] == [
        ("110101199003071234", "inf", day, True),
        (7, 1.5, None, None),
    ]


def test_a_text_that_excel_would_cut_short_is_refused(tmp_path):
    with pytest.raises(cm.OutputError, match="'note' has a text of over 32,767"):
        save_table(pd.DataFrame({"note": ["x" * 40_000]}), tmp_path / "rows.xlsx")
    assert not list(tmp_path.iterdir())
