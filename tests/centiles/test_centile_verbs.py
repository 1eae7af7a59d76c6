import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

PATIENTS = "name,age,y,z\n=1+1,10,27,a\nBo,40,70,b\nCy,5,,c\n"


@pytest.fixture
def files(command, children, chart):
    children.to_csv("children.csv", index=False)
    chart.save("chart.json")
    Path("patients.csv").write_text(PATIENTS)


def test_centiles_writes_what_python_gives(command, files, chart):
    options = ["--at", "age=2:3:0.5,10", "--centiles", "5,95", "--bands", "--out", "table.csv"]
    found = command(
        "centiles", "children.csv", "y ~ age", *options, "--save", "new.json", "--json"
    ).json
    expected = chart.table([2, 2.5, 3, 10], centiles=[5, 95], bands=True)
    pd.testing.assert_frame_equal(pd.read_csv("table.csv"), expected, rtol=1e-6)
    np.testing.assert_allclose([row["P95"] for row in found["centiles"]], expected["P95"])
    assert command("score", "new.json", "children.csv", "--json").json["summary"]["y"][
        "sd_z"
    ] == pytest.approx(1, abs=0.01)


def test_edf_and_scale_are_passed_on(command, files):
    ran = command(
        "centiles", "children.csv", "y ~ age", "--edf", "1,9,auto", "--scale", "0.5", "--json"
    )
    fit = ran.json["fits"]["y"]
    assert fit["scale"] == "power 0.5"
    assert (fit["edf_L"], fit["edf_M"]) == pytest.approx((1, 9), abs=0.02)


def test_score_keeps_every_row_and_column(command, files, chart):
    ran = command("score", "chart.json", "patients.csv", "--graph", "chart.svg")
    rows = pd.read_csv(io.StringIO(ran.out))
    assert list(rows.columns[:6]) == ["name", "age", "y", "z", "z_2", "centile"]
    assert list(rows["name"]) == ["'=1+1", "Bo", "Cy"]
    assert list(rows["flag"].fillna("")) == ["", "outside range", "missing"]
    np.testing.assert_allclose(rows["z_2"], chart.score(rows)["z"])
    assert "plain LMS z-scores" in ran.err
    assert "<svg" in Path("chart.svg").read_text(encoding="utf-8")


def test_text_stays_text_in_excel(command, files):
    assert command("score", "chart.json", "patients.csv", "--out", "out.xlsx").status == 0
    cell = openpyxl.load_workbook("out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_score_refuses_a_saved_file_of_another_kind(command, files):
    text = Path("chart.json").read_text().replace('"kind": "reference"', '"kind": "logistic"')
    Path("model.json").write_text(text)
    assert "no reference" in command("score", "model.json", "patients.csv").refusal


def test_score_takes_a_published_table(command, files):
    Path("who.txt").write_text("Month\tL\tM\tS\n0\t1\t10\t0.1\n240\t1\t30\t0.1\n")
    options = ["--measure", "y", "--age-unit", "years", "--abnormal-above", "97", "--json"]
    first = command("score", "who.txt", "patients.csv", *options).json["scores"][0]
    assert (first["z"], first["abnormal"]) == (pytest.approx(3.5), "high")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["centiles", "children.csv", "y ~ age", "--out", "children.csv"], "also an input"),
        (["centiles", "children.csv", "y ~ age", "--edf", "3,x,4"], "--edf has 'x'"),
        (["centiles", "children.csv", "y ~ age", "--at", "5:1:1"], "from:to:step"),
        (["centiles", "children.csv", "y ~ age", "--at", "ht=5"], "must be 'age'"),
        (["centiles", "children.csv", "y ~ age", "--centiles", "50,100"], "between 0 and 100"),
        (["score", "chart.json", "patients.csv", "--out", "patients.csv"], "also an input"),
        (["score", "chart.json", "patients.csv", "--tails", "who"], "for a published table"),
        (["score", "chart.json", "example:dutch_bmi"], "The reference is for 'y'"),
        (["score", "absent.json", "patients.csv"], "Cannot read absent.json"),
    ],
)
def test_mistakes_get_one_message(command, files, arguments, cause):
    assert cause in command(*arguments).refusal
