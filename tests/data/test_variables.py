"""What a column is to a model: numbers, or categories with their levels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinmodels as cm
from clinmodels.data.assumptions import assumed_of
from clinmodels.data.variables import read_variable
from clinmodels.data.where import rows_where


def table(cells):
    return pd.DataFrame({"x": cells.split("|") if isinstance(cells, str) else cells})


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ("Yes|yes|YES |Yes|no", "no|Yes"),
        ("M|m|M|F|f|F", "F|M"),
        ("ex smoker|Ex  Smoker|ex smoker|never", "ex smoker|never"),
        ("I|II|ii|II|III", "I|II|III"),
        ("AA|aa|AA|AG|GG", "AA|AG|GG"),
        ("AA|Aa|aa|AA", "AA|Aa|aa"),
        ("AA|aa", "AA|aa"),
        ("B/B|B/b|b/b", "B/B|B/b|b/b"),
        ("CcEe|ccee|CCee", "CCee|CcEe|ccee"),
        ("AA|Aa|aa|unknown|Unknown|unknown", "AA|Aa|aa|unknown"),
        ("D|d|D", "D|d"),
        ("None|mild|NA|.", "mild|None"),
        ("stage 10|stage 2", "stage 2|stage 10"),
        (">50|20-50|<=20", "<=20|20-50|>50"),
        ("≥30|25-29.9|<18.5|18.5-24.9", "<18.5|18.5-24.9|25-29.9|≥30"),
        ("Age>20|Age 20|Age <20", "Age <20|Age 20|Age>20"),
        ("over 100|5 to 100|under 5", "under 5|5 to 100|over 100"),
        ("20-39|20 or less|40+", "20 or less|20-39|40+"),
        ("(100,200]|(20,100]|(-Inf,20]", "(-Inf,20]|(20,100]|(100,200]"),
        (">2|-2 to 2|<-3|-3 to -2", "<-3|-3 to -2|-2 to 2|>2"),
        ("0.5 mg|10 mg|0.25 mg", "0.25 mg|0.5 mg|10 mg"),
        ("0,5 mg|0,125 mg|2 mg", "0,125 mg|0,5 mg|2 mg"),
        ("1,000-2,499|<500|500-999", "<500|500-999|1,000-2,499"),
        ("type-10|type-2|1-5|no", "no|1-5|type-2|type-10"),
        ("001|01|1", "001|01|1"),
        ("0|1|2+|0|1", "0|1|2+"),
    ],
)
def test_levels(cells, levels):
    assert read_variable(table(cells), "x")[0].levels == tuple(levels.split("|"))


def test_a_model_keeps_its_own_order_of_levels(tmp_path):
    bands = pd.Categorical(["20-50", "<=20", ">50"] * 4, ["20-50", "<=20", ">50"])
    data = pd.DataFrame({"x": bands, "y": [1, 1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 0]})
    cm.logistic("y ~ x", data).save(tmp_path / "model.json")
    risks = cm.load(tmp_path / "model.json").predict(table("<=20|20-50|>50"))
    assert risks.tolist() == pytest.approx([0.5, 0.25, 0.75])


def test_genotypes_stay_apart_in_conditions_and_in_new_data():
    data = table("AA|Aa|aa|AA")
    assert rows_where(data, "x == 'aa'").index.tolist() == [2]
    assert read_variable(data, "x")[0].values_in(table("aa|Aa")).tolist() == [2, 1]
    with pytest.raises(cm.DataError, match="has 'aa'"):
        read_variable(table("AA|Aa"), "x")[0].values_in(table("aa"))


def test_merged_and_unmerged_spellings_are_reported(read):
    assert assumed_of(table("yes|Yes|yes|no"), ["x"]) == ("in x, 'Yes' is 'yes'",)
    assert assumed_of(table("AA|Aa"), ["x"]) == ("in x, 'AA' and 'Aa' are different levels",)
    assert read_variable(read("x\nA\na\nB\n", keep_case="x"), "x")[0].levels == ("A", "a", "B")


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        ("1.5|2.5|<0.5|3.5", "<0.5"),
        ("0|1|1|0|?", r"\?"),
        ("61|45|7O|58", "7O"),
        ([*map(str, range(40, 52)), *["pending"] * 50], "pending"),
        ([f"{weight} kg" for weight in range(60, 80)], "60 kg"),
        ("1.5|2.5|3,5|4.5", "3,5"),
    ],
)
def test_numbers_with_stray_text_are_never_a_factor(cells, stray):
    with pytest.raises(cm.DataError, match=f"should hold numbers.* has '{stray}'"):
        read_variable(table(cells), "x")


def test_options_settle_a_type(read):
    text = "x,code\n1,05\n2,12\n3,07\nother,12\n"
    assert read_variable(read(text, categorical="x"), "x")[0].levels == ("1", "2", "3", "other")
    assert read(text, missing="other")["x"].sum() == 6
    assert read(text, numeric="code")["code"].tolist() == [5, 12, 7, 12]
    assert read("icd\n250.1\n250.10\n", categorical="icd")["icd"].nunique() == 2


def test_a_name_is_found_whatever_its_case_and_spacing():
    data = pd.DataFrame({" Blood  Pressure": [120], "t": [1], "T": [2]})
    found = [read_variable(data, name)[1][0] for name in ("blood_pressure", "t", "T")]
    assert found == [120, 1, 2]


def test_an_identifier_is_refused_as_a_predictor():
    data = pd.DataFrame({"y": np.arange(20_000) % 2, "id": [f"P{i}" for i in range(20_000)]})
    with pytest.raises(cm.DataError, match="identifier"):
        cm.logistic("y ~ id", data)


@given(st.lists(st.sampled_from(["yes", "Yes", "no", "NO", "AA", "Aa"]), min_size=1), st.randoms())
def test_the_order_of_rows_changes_no_level(cells, random):
    order = random.sample(range(len(cells)), len(cells))
    variable, values = read_variable(table(cells), "x")
    shuffled, shuffled_values = read_variable(table(cells).iloc[order], "x")
    assert (variable, values[order].tolist()) == (shuffled, shuffled_values.tolist())
