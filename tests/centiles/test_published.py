"""The tables are made up, in the publishers' layouts, round one row of each that is real."""

import numpy as np
import pandas as pd
import pytest
from centiles.truth import cohort, lungs

import clinmodels as cm

WHO = "Day\tL\tM\tS\tSD0\r\n0\t0.3487\t3.3464\t0.14602\t3.3\r\n70\t0.2\t6\t0.12\t6.0\r\n"
CDC = (
    "Sex,Agemos,L,M,S,P50\r1,24.5,-2,16.6,0.08,16.6\r1,25.5,-1.9,16.4,0.07,16.4\r"
    "1,120.5,-2.765648008,16.64613844,0.120112464,16.6\r"
    "Sex,Agemos,L,M,S,P50\r2,24.5,-1,16,0.09,16\r2,120.5,-2,17,0.14,17\r"
)


@pytest.fixture
def table(tmp_path):
    def read(text, name="table.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        return cm.read_reference(tmp_path / name, **{"measure": "y", **options})

    return read


def scored(reference, **columns):
    return reference.score(pd.DataFrame([columns])).iloc[0]


def test_whos_rule_for_the_tails(table):
    assert scored(table(WHO, "who.txt"), age=0, y=1)["z"] == pytest.approx(-6.7509, abs=1e-4)
    reference = table(WHO, "who.txt", tails="who")
    found = scored(reference, age=0, y=1)
    assert (found["z"], found["tail_rule"]) == (pytest.approx(-5.8504, abs=1e-4), "who")
    assert "WHO's rule" in str(reference)


def test_cdcs_extended_bmi(table):
    boy = {"sex": 1, "age": 120.5}
    assert scored(table(CDC), **boy, y=40)["z"] == pytest.approx(2.7439, abs=1e-4)
    assert scored(table(CDC, tails="cdc"), **boy, y=40)["z"] == pytest.approx(4.3535, abs=1e-4)
    absurd = scored(table(CDC), **boy, y=1000)
    assert absurd["z"] < 3.1
    assert absurd["flag"] == "implausible"


def test_rows_are_interpolated_in_the_patients_unit(table):
    patients = pd.DataFrame({"sex": ["Boy", "F"], "age": np.array([25.47, 24.5]) / 12})
    found = table(CDC, age_unit="years").lms(patients)
    np.testing.assert_allclose(found, [[-1.903, 16.406, 0.0703], [-1, 16, 0.09]])


def test_a_sex_that_the_table_lacks_is_refused(table):
    with pytest.raises(cm.DataError, match=r"'0'.*knows only"):
        scored(table(CDC), sex=0, age=30, y=16)


@pytest.mark.parametrize(("girl", "boy"), [("F", "boy"), (2, 1)])
def test_a_file_named_for_one_sex_refuses_the_other(table, girl, boy):
    boys = table(WHO, "wfa_boys_0-to-5.txt")
    assert scored(boys, age=0, y=3.3464, sex=boy)["z"] == scored(boys, age=0, y=3.3464)["z"] == 0
    with pytest.raises(cm.DataError, match="knows only 'male'"):
        scored(boys, age=0, y=3.3464, sex=girl)
    assert scored(table(WHO, "boys_and_girls.txt"), age=0, y=3.3464, sex=girl)["z"] == 0


def test_the_unit_in_a_columns_name_is_heeded(table):
    found = scored(table(WHO, covariate="age_weeks"), age_weeks=10, y=6)
    assert found["z"] == pytest.approx(0)
    assert "taken to be in months" in " ".join(str(table(CDC, covariate="age_today")).split())


def test_ages_in_years_on_a_chart_in_months_are_queried(command, tmp_path):
    (tmp_path / "bmi.csv").write_text("Month,L,M,S\n0,-0.3,15,0.09\n60,-0.7,15.2,0.09\n")
    (tmp_path / "children.csv").write_text("age,bmi\n1.5,16\n4.9,15\n")
    arguments = "score", tmp_path / "bmi.csv", tmp_path / "children.csv", "--measure", "bmi"
    assert "ages are in years. Name their unit with --age-unit" in command(*arguments).refusal
    assert [command(*arguments, "--age-unit", unit).status for unit in ("years", "months")] == [
        0,
        0,
    ]
    with pytest.raises(cm.DataError, match="ages are in years"):
        scored(cm.read_reference(tmp_path / "bmi.csv", measure="y"), age=3, y=15)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_our_own_table_scores_as_the_fit_did(children, tmp_path, suffix):
    data = children.iloc[:800].assign(sex=["F", "M"] * 400, change=lambda d: d["y"] - 20)
    fitted = cm.centiles("y + change ~ age", data, by="sex", model="auto", scale=0.5)
    fitted.table(path=tmp_path / f"table{suffix}")
    columns = ["y_z", "change_z"]
    again = cm.read_reference(tmp_path / f"table{suffix}").score(data)[columns]
    np.testing.assert_allclose(again, fitted.score(data)[columns], atol=0.02)


def test_our_own_table_in_two_covariates(surface, tmp_path):
    surface.table(path=tmp_path / "table.csv")
    data = cohort(lungs, 300, 5)
    gaps = cm.read_reference(tmp_path / "table.csv").score(data)["z"] - surface.score(data)["z"]
    assert gaps.count() > 250  # a point needs all four rows round it
    assert gaps.abs().max() < 0.02


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("age,M,S\n1,2,0.1\n", {}, "no column 'L'"),
        ("age,L,M,S\n1,1,2,0.1\n2,1,3,0\n", {}, "positive number in row 2"),
        ("age,L,M,S\n1,1,2,0.1\n2,1,3,0.1\n1,1,4,0.1\n", {}, "row 3 gives other values"),
        ("age,L,M,S\n1,1,2,0.1\n2,1,3,0.1\n", {"age_unit": "years"}, "doesn't tell its unit"),
        (WHO, {"tails": "cdc"}, "needs a column 'sigma'"),
        (WHO, {"measure": None}, "Name the patients' column"),
    ],
)
def test_a_bad_table_is_refused(table, text, options, cause):
    with pytest.raises(cm.Error, match=cause):
        table(text, **options)
