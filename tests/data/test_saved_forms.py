"""However a table is saved as text, it is the same table, or the reader says what it needs."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinmodels as cm
from clinmodels.data import limits

CLEAN = pd.DataFrame(
    {
        "id": ["001", "002", "010", "011", "012", "020"],
        "Größe": [171.5, 180.25, None, 165, 158.5, 190],
        "platelets": [250000, 1200, 950, None, 1250000, 87000],
        "excess": [-2.5, 0, 1.125, -0.75, 3, 0.5],
        "therapy": ["None", "Radiación", "a, b; c", None, 'the "usual"', "None"],
        "died": [0, 1, 0, 1, 0, 0],
    }
)
FORMS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "marks": st.sampled_from([".", ",", ".,", ",.", ", ", ",\u00a0", ".'"]),
        "gap": st.sampled_from(["", "NA", "N/A", "NaN", ".", "#N/A", "n/a", " "]),
        "end": st.sampled_from(["\n", "\r\n", "\r"]),
        "pad": st.sampled_from(["", " "]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "title": st.sampled_from([[], [["Audit"]], [["Ward 7, 2020"], [], ["Site:", "North"], []]]),
        "square": st.booleans(),
        "blank_row": st.none() | st.integers(1, 7),
        "blank_column": st.none() | st.integers(0, 6),
        "order": st.permutations(list(CLEAN)),
    }
)


def saved(separator, marks, gap, end, pad, quoting, title, square, blank_row, blank_column, order):
    def cell(value):
        if isinstance(value, str) or pd.isna(value):
            return gap if pd.isna(value) else value
        written = f"{value:,.10g}"
        return written.translate({ord("."): marks[0], ord(","): marks[1:]})

    rows = [order, *([cell(value) for value in row] for row in CLEAN[order].to_numpy())]
    rows = [[f"{pad}{text}{pad}" for text in row] for row in rows]
    if blank_column is not None:
        rows = [[*row[:blank_column], "", *row[blank_column:]] for row in rows]
    width = len(rows[0])
    if blank_row is not None:
        rows.insert(blank_row, [])
    rows = [row + [""] * (width - len(row)) * square for row in title + rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    return text.getvalue()


@settings(max_examples=80)
@given(form=FORMS, encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_any_mixture_of_forms_is_the_clean_table(read, form, encoding):
    data = read(saved(**form), encoding)
    pd.testing.assert_frame_equal(data, CLEAN[form["order"]], check_exact=True)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_no_digit_of_a_number_is_lost(read, numbers):
    text = "x,y\n" + "".join(f"{number!r},1\n" for number in numbers)
    assert read(text, decimal=".")["x"].tolist() == numbers


@pytest.mark.parametrize(
    ("text", "column", "assumed"),
    [
        ("x,y\n2.913,1\n1.200,2\n", [2.913, 1.2], []),
        ("x;y\n2.913;0.5\n1.200;2\n", [2.913, 1.2], []),
        ("x;y\n2,913;0,5\n1,200;2\n", [2.913, 1.2], ["decimal commas"]),
        (
            "x;y\n2.913;0,5\n950;2\n",
            [2913, 950],
            ["decimal commas", "marks between thousands in x"],
        ),
        ('x,y\n"2,913",0.5\n950,2\n', [2913, 950], ["marks between thousands in x"]),
        ("x\n1,5\n2,25\n", [1.5, 2.25], ["decimal commas"]),
        ("x\n1\n\n3\n\n", [1, np.nan, 3], []),
        ("sep=;\nx;y\n1;2\n", [1], ["the header is row 2"]),
        (",Lab,\nid,x,y\n1,2,3\n4,5,6\n", [2, 5], ["the header is row 2"]),
        ("x,y\n1,2\nNA,NA\n,\n5,6\n", [1, np.nan, 5], ["1 empty row skipped"]),
        ("x,y\n1,2\n3\n4,5\n", [1, 3, 4], ["the last cells of 1 short row are missing"]),
        ("x,y\n1,2,\n3,4,\n", [1, 3], []),
        ('x,y\n1, "a, b"\n2,"two\nlines"\n', [1, 2], []),
        ("x,y\n−1.5,1\n１２,2\n", [-1.5, 12], []),
        ("x,y\n1,1\nNULL,2\n.a,3\n", [1, np.nan, np.nan], []),
        ("x,y\n-,-\n1,4\n2,5\n3,6\n", [1, 2, 3], ["the row below the header holds units"]),
        ("x,sex\nkg,-\n1,m\n2,f\n3,f\n", [1, 2, 3], ["the row below the header holds units"]),
    ],
)
def test_what_is_assumed_is_said(read, text, column, assumed):
    data = read(text)
    np.testing.assert_array_equal(data["x"], column)
    assert data.attrs.get("assumed", []) == assumed


@pytest.mark.parametrize(
    ("ending", "skipped"),
    [
        ("Total,181,66", 1),
        (",181,66", 1),
        ("Mittelwert,60.3,22", 1),
        ("Mean,60.33,22\nSD,10.5,2\nMax,71,24", 3),
        ("Total,181,\n\nSource: the ward's register,,", 2),
        ("Max,45,21", 0),  # a patient's name
        ("Total,45,21", 0),
        (",181,21", 0),
    ],
)
def test_totals_are_not_patients(read, ending, skipped):
    data = read(f"id,age,bmi\n1,50,20\n2,60,22\n3,71,24\n{ending}\n")
    assert data["age"].tolist()[:3] == [50, 60, 71]
    assert len(data) == (3 if skipped else 4)
    assert (f"{skipped} row" in " ".join(data.attrs.get("assumed", ()))) == bool(skipped)


@pytest.mark.parametrize(
    "text",
    [
        "x;y\n2.913;1\n",
        "x\ty\n2,913\t1\n",
        'x,y\n"2,913",1\n',
        "x,y\n2.913,1\n950,2\n",
        "x;y;z\n2.913;1,5;0.75\n",
    ],
)
def test_three_or_three_thousand_is_not_guessed(read, text):
    with pytest.raises(cm.DataError, match=r"'x' .* could be about 3 or 2913.*decimal="):
        read(text)
    assert {read(text, decimal=mark)["x"][0] for mark in ".,"} == {2.913, 2913}


def test_what_comes_late_in_a_file_counts(read):
    data = read("id;x;y\n" + "7;1;1\n" * 3000 + "007;1,5;<5\n")
    assert data.iloc[-1].tolist() == ["007", 1.5, "<5"]


@pytest.mark.parametrize("first", ["001", "12345678901234567891", "9007199254740993"])
def test_identifiers_keep_every_digit(read, first):
    assert str(read(f"id,x\n{first},1\n,2\n17,3\n")["id"][0]) == first


def test_a_chinese_file_needs_its_encoding(read):
    text = "性别,年龄,结局\n男,61,死亡\n女,45,存活\n男,70,存活\n"
    with pytest.raises(cm.DataError, match="gb18030"):
        read(text, "gb18030")
    assert read(text, "gb18030", encoding="gb18030").equals(read(text))
    assert read(text)["结局"].tolist() == ["死亡", "存活", "存活"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no rows"),
        ("x,y\n", {}, "only a header"),
        ("x,y\n,\n", {}, "no rows"),
        ("1,2\n3,4\n", {}, "only numbers.*header="),
        ("x,y\n1,2\n1,5,2\n", {}, "Line 3 .* more cells"),
        ('x,y\n1,a\n2,"b\n3,c\n', {}, "Line 3 .* opens a quote"),
        ("x,y\n1,2\n", {"header": 9}, "Row 9"),
        ("x,y\n1,2\n", {"sheet": 1}, "does not apply"),
        ("x,y\n1,2\n", {"decimal": ";"}, "decimal must be"),
        ("x,y\n1,2\n", {"encoding": "klingon"}, "Name its encoding"),
        ("x,y\n1,2\n", {"numeric": "x", "categorical": "X"}, "both"),
        ("age,y\n1,2\n", {"missing": {"agee": 9}}, "Did you mean 'age'"),
    ],
)
def test_refusals_name_the_cause(read, text, options, message):
    with pytest.raises(cm.Error, match=message):
        read(text, **options)


def test_missing_codes(read):
    text = "id,age,dose,arm\n998,999,999,a\n999,50,999.0,Unknown\n1000,-9,5,b\n"
    data = read(text, missing=[999, -9, "unknown"])
    assert data.isna().sum().tolist() == [0, 2, 2, 1]
    for missing in ({"age": 999}, "age=999"):
        assert read(text, missing=missing).isna().sum().tolist() == [0, 1, 0, 0]
    assert read(text, missing=777).attrs["assumed"] == ["the missing codes apply to no cell"]


def test_limits(read, monkeypatch):
    with pytest.raises(cm.DataError, match="20,001 columns"):
        read(",".join(f"x{i}" for i in range(20_001)) + "\n" + "1," * 20_000 + "1\n")
    monkeypatch.setattr(limits, "MOST_CELLS", 3)
    with pytest.raises(cm.DataError, match="4 cells"):
        read("x,y\n1,2\n3,4\n")
    monkeypatch.setattr(limits, "MOST_BYTES", 5)
    with pytest.raises(cm.DataError, match="a file may hold"):
        read("x,y\n1,2\n")


def test_the_command_line_says_what_it_assumed(command, tmp_path):
    births = cm.example("lbw")[["low", "lwt"]].eval("kg = lwt / 2.2")
    births.to_csv("plain.csv", index=False)
    text = "Births\n" + births.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "saved.csv").write_text(text, encoding="utf-16")
    options = ("low ~ kg", "--reps", 20, "--seed", 1)
    plain, other = (command("validate", f"{name}.csv", *options) for name in ("plain", "saved"))
    assert plain.out.partition("\nModel")[2] == other.out.partition("\nModel")[2] != ""
    assert other.err == "Assumed in reading saved.csv: the header is row 2; decimal commas.\n"
    assert "--sheet does not apply" in command("describe", "plain.csv", "--sheet", 1).refusal
