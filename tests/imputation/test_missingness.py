import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import from_r
from pytest import approx

import clinmodels as cm
from clinmodels.numerics.patterns import Patterns, fit_normal

R = from_r("imputation")
AIR = cm.example("airquality")


def test_counts_and_patterns_of_airquality():
    gaps = cm.missingness(AIR)
    assert list(gaps.counts["missing"]) == [37, 7, 0, 0, 0, 0]
    assert gaps.complete == 111
    assert dict(zip(gaps.patterns["missing"], gaps.patterns["rows"], strict=True)) == {
        (): 111,
        ("Ozone",): 35,
        ("Solar.R",): 5,
        ("Ozone", "Solar.R"): 2,
    }


def test_littles_test_has_its_published_value():
    assert list(cm.missingness(AIR).little) == approx([35.1, 14, 0.00142], rel=2e-3)


def test_the_em_estimate_equals_norm():
    fit = fit_normal(Patterns.of(AIR.to_numpy(float)))
    assert fit.mean == approx(R["em"]["mean"], rel=1e-8)
    assert fit.covariance == approx(np.array(R["em"]["covariance"]), rel=1e-7)


def test_predictors_of_gaps_equal_the_score_tests_of_glm():
    table = cm.missingness(AIR.astype({"Month": "category"})).predictors
    ozone = table[table["column"] == "Ozone"].set_index("predictor")
    assert ozone.loc[list(R["score_p"]), "p"].to_dict() == approx(R["score_p"], rel=1e-5)
    assert ozone.loc["Month", "more_missing"] == "6"


@given(st.floats(-9, 9), st.integers(0, 99))
def test_littles_test_ignores_units_order_and_redundant_columns(power, seed):
    changed = AIR.sample(frac=1, random_state=seed).assign(
        Ozone=lambda d: d["Ozone"] * 10**power, Celsius=lambda d: (d["Temp"] - 32) / 1.8, one=1
    )
    assert list(cm.missingness(changed).little)[:2] == approx([35.1, 14], abs=0.05)


def test_littles_test_holds_its_level_when_gaps_fall_by_chance():
    random = np.random.default_rng(1)
    values = random.normal(size=(150, 120, 3)) + random.normal(size=(150, 120, 1))
    values[random.random(values.shape) < 0.15] = np.nan
    p = np.array([cm.missingness(pd.DataFrame(table)).little["p"] for table in values])
    assert 0.42 < p.mean() < 0.58
    assert (p < 0.05).mean() < 0.1


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, 2, 3]},
        {"a": [np.nan] * 3, "b": ["x", None, "y"]},
        {"a": [np.nan], "when": pd.to_datetime(["2020-01-01"])},
    ],
)
def test_a_table_that_allows_no_test_is_still_described(columns):
    gaps = cm.missingness(pd.DataFrame(columns))
    assert gaps.little.isna().all()
    assert gaps.to_dict()["complete"] == len(pd.DataFrame(columns).dropna())
    assert "Complete rows" in str(gaps)


def test_the_verb(command, tmp_path):
    found = command("missing", "example:airquality", "--json", "--graph", "gaps.png").json
    assert (found["n"], found["complete"], found["little"]["df"]) == (153, 111, 14)
    assert (tmp_path / "gaps.png").read_bytes().startswith(b"\x89PNG")
    assert "'Ozone'" in command("missing", "example:airquality", "--columns", "Ozon").refusal
