"""One table in every format. R's haven wrote the Stata, SPSS and SAS files."""

import datetime as dt
import decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import clinmodels as cm
from clinmodels.data.rows import complete_rows
from clinmodels.data.tables import as_table
from clinmodels.data.variables import read_variable

FILES = Path(__file__).with_name("files")
WARD = pd.DataFrame(
    {
        "id": ["001", "002", "010", "011", "012"],
        "age": [61, None, 45, 70, 58],
        "bmi": [25.1, 30.25, None, 19, 22.5],
        "therapy": ["None", "Radiación", "None", None, "Drug"],
        "admitted": pd.to_datetime(["2020-01-31", "2020-02-01", None, "2021-12-24", "2019-06-05"]),
        "died": [0, 1, 0, 1, 0],
        "stage": [3, 1, 2, 1, None],
    }
)
WRITERS = {
    "xlsx": lambda file: WARD.to_excel(file, index=False),
    "parquet": WARD.to_parquet,
    "pq": lambda file: pl.from_pandas(WARD).write_parquet(file),
}
ENDINGS = ["dta", "sav", "sas7bdat", "xpt", "xls", *WRITERS]


@pytest.fixture(params=ENDINGS)
def ward(request, tmp_path):
    if request.param not in WRITERS:
        return FILES / f"ward.{request.param}"
    WRITERS[request.param](file := tmp_path / f"ward.{request.param}")
    return file


@pytest.fixture
def workbook(tmp_path):
    def save(merged=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if merged:
            sheet.merge_cells(merged)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_every_format_gives_the_same_table(ward):
    data = cm.read(ward, numeric=["died", "stage"])
    data["admitted"] = data["admitted"].astype(WARD["admitted"].dtype)
    pd.testing.assert_frame_equal(data, WARD, check_dtype=False, check_exact=True)


def test_the_options_work_in_every_format(ward):
    data = cm.read(ward, missing={"age": 70}, categorical="id", where="admitted > 2020-01-31")
    assert data["id"].tolist() == ["002", "011"]
    assert data["age"].isna().all()


def test_a_table_that_was_read_can_be_changed(ward):
    data = cm.read(ward)
    data.loc[0, ["age", "bmi"]] = 1
    data.iloc[1, 5] = data.iloc[0, 5]
    assert data.loc[0, "bmi"] == 1


@pytest.mark.parametrize("cut", [0, 10, 300, -110])
def test_a_damaged_file_is_refused(ward, tmp_path, cut):
    (file := tmp_path / f"cut{ward.suffix}").write_bytes(ward.read_bytes()[:cut])
    with pytest.raises(cm.DataError, match=file.name):
        cm.read(file)


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_labels_are_levels_in_the_order_of_their_codes(ending):
    data = cm.read(FILES / f"ward.{ending}")
    assert data["stage"].cat.categories.tolist() == ["mild", "moderate", "advanced"]
    variable, values = read_variable(data, "died")
    assert (variable.label, variable.levels) == ("Died in hospital", ("alive", "dead"))
    assert values.tolist() == WARD["died"].tolist()
    for condition in ("died == 1", "died == 'dead'"):
        assert cm.read(FILES / f"ward.{ending}", where=condition)["id"].tolist() == ["002", "011"]


def test_a_partly_labelled_column_stays_a_number_and_says_so(tmp_path):
    file = tmp_path / "pain.sav"
    labels = {"pain": {0: "none", 99: "not asked"}}
    pyreadstat.write_sav(pd.DataFrame({"pain": [0, 4, 99]}), file, variable_value_labels=labels)
    data = cm.read(file)
    assert "99 = not asked" in str(complete_rows(data, {"pain": read_variable(data, "pain")[1]})[1])
    assert cm.read(file, missing="not asked")["pain"].max() == 4
    assert cm.read(file, categorical="pain")["pain"].tolist() == ["none", "4", "not asked"]


def test_single_precision_compares_as_it_was_typed(tmp_path):
    pd.DataFrame({"bmi": np.float32([25.1, 25.2])}).to_stata(file := tmp_path / "single.dta")
    assert cm.read(file, where="bmi <= 25.1")["bmi"].tolist() == [25.1]


def test_the_largest_sheet_is_the_data_unless_one_is_named(workbook):
    file = workbook(Notes=[["name"], ["x"]], Patients=[["a", "b"], [1, 2], [3, 4]])
    data = cm.read(file)
    assert (data["b"].tolist(), data.attrs["assumed"]) == ([2, 4], ["the sheet is 'Patients'"])
    for sheet in ("notes", 1, "1"):
        assert cm.read(file, sheet=sheet)["name"].tolist() == ["x"]
    with pytest.raises(cm.DataError, match="Did you mean 'Patients'"):
        cm.read(file, sheet="Patient")


def test_sheets_alike_need_a_choice(workbook):
    file = workbook(North=[["a", "b"], [1, 2]], South=[["a", "b"], [3, 4], [5, 6]])
    with pytest.raises(cm.DataError, match=r"'North' and 'South'.*sheet="):
        cm.read(file)


def test_a_sheet_laid_out_for_the_eye(workbook):
    rows = [
        ["Audit"],
        [],
        [None, "site", "weight", "dose"],
        [None, "North", 2.913, "1,5"],
        [None, None, 3.1, 2.25],
        [None, "South", "#N/A", " 3 "],
        [None, "Total", 6.013, None],
    ]
    assert cm.read(workbook(merged="B4:B5", Audit=rows)).fillna(0).to_dict("list") == {
        "site": ["North", "North", "South"],
        "weight": [2.913, 3.1, 0],
        "dose": [1.5, 2.25, 3],
    }


@pytest.mark.parametrize("cell", ["#DIV/0!", dt.date(2020, 5, 1)])
def test_an_accident_in_a_sheet_is_not_a_number_or_a_gap(workbook, cell):
    data = cm.read(workbook(Data=[["id", "x"], [1, 1.5], [2, cell], [3, 2.5], [4, 3.5]]))
    with pytest.raises(cm.DataError, match=f"row 2 has '{cell}"):
        read_variable(data, "x")


TABLES = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow-backed": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda d: d.astype(object),
    "text": lambda d: d.astype("str"),
    "sparse": lambda d: d.astype({"age": pd.SparseDtype(float)}),
    "decimals": lambda d: d.assign(bmi=d["bmi"].map(lambda x: decimal.Decimal(str(x)))),
    "repeated index": lambda d: d.set_axis([7] * 5),
    "two-level index": lambda d: d.set_index(["died", "stage"], drop=False),
    "polars": pl.from_pandas,
    "polars categories": lambda d: pl.from_pandas(d).cast({"therapy": pl.Categorical}),
    "arrow": pa.table,
    "arrow batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_in_memory(form):
    data = as_table(TABLES[form](WARD))
    for name in ("age", "bmi", "died"):
        variable, values = read_variable(data, name)
        assert variable.levels is None
        np.testing.assert_array_equal(values, WARD[name])
    assert read_variable(data, "therapy")[0].levels == ("Drug", "None", "Radiación")
    assert read_variable(data, "id")[0].levels == tuple(WARD["id"])
    with pytest.raises(cm.DataError, match="holds dates"):
        read_variable(data, "admitted")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (WARD["age"], "not Series"),
        (pl.LazyFrame({"x": [1]}), "collect"),
        (WARD[:0], "no rows"),
        (pd.DataFrame({"x": [[1], [2]]}), "lists"),
        (pl.DataFrame({"x": [[1], [2]]}), "lists"),
        (pd.DataFrame({"x": [1.0, np.inf]}), "infinite"),
        (pd.DataFrame({"x": [1, 2], "y": [3, 4]}).set_index("x"), "reset_index"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "2 columns"),
    ],
)
def test_what_is_not_a_usable_table(data, message):
    with pytest.raises(cm.DataError, match=message):
        read_variable(as_table(data), "x")


@pytest.mark.parametrize("block", range(60, 70))
def test_a_cell_of_several_lines_may_lie_across_the_parsers_blocks(read, monkeypatch, block):
    monkeypatch.setattr("clinmodels.data.delimited._BLOCK_BYTES", block)
    data = read("id,note\n" + "".join(f'{row},"seen\ntwice"\n' for row in range(30)))
    assert data.to_dict("list") == {"id": list(range(30)), "note": ["seen\ntwice"] * 30}
