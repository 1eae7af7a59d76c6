import numpy as np
import pandas as pd
import pytest
from scipy import special

import clinmodels as cm

NAMES = {"z": "z", "centile": "centile", "percent_of_median": "percent"}
FLAGS = {
    "outside range": "reference covers",
    "not positive": "above 0",
    "implausible": "Implausible",
}
ABNORMAL = {"low": "Abnormally low", "high": "Abnormally high", "no": "Within the normal limits"}


def agrees(page, reference, rows, names=NAMES):
    """Checks each number, flag and verdict, and returns Python's scores."""
    scores, labels = reference.score(rows), {c.name: str(c) for c in reference._atlas.covariates}
    for row, score in zip(rows.to_dict("records"), scores.to_dict("records"), strict=True):
        text = page.fill({labels.get(name, name): value for name, value in row.items()}).text
        for column, name in names.items():
            unscored = np.isnan(score[column if "only" in column else "z"] + score[column])
            wanted = [] if unscored else [score[column]]
            assert page.numbers(name) == pytest.approx(wanted, abs=1e-8, rel=1e-10), row
        for column, words in (("flag", FLAGS), ("abnormal", ABNORMAL)):
            said = [key for key, phrase in words.items() if phrase in text]
            assert said == list(filter(None, [score.get(column)])), row
    return scores


@pytest.fixture(scope="module")
def boys():
    return cm.example("dutch_head").rename(columns={"ht": "height"}).dropna().iloc[::8]


@pytest.mark.parametrize("scale", ["original", "power", "rescaled"])
def test_one_covariate(opened, boys, scale):
    reference = cm.centiles("height ~ age", boys, scale=scale, abnormal=(3, 97))
    ages = [boys.age.min(), 0.5, 3, 9.37, 14, boys.age.max(), 30, 10, 10]
    rows = pd.DataFrame({"age": ages, "height": [55, 68, 80, 140, 195, 180, 180, 0, 1400]})
    scores = agrees(opened(reference), reference, rows)
    assert set(scores.flag) == {"", *FLAGS}
    assert set(scores.abnormal) == {"", *ABNORMAL}


def test_two_covariates_with_the_score_by_age_alone_outside_the_band(opened, boys):
    reference = cm.centiles("head ~ age + height", boys)
    odd = pd.DataFrame({"age": [12, 40], "height": [90, 180], "head": [52, 57]})
    rows = pd.concat([boys[["age", "height", "head"]].iloc[::110], odd])
    names = NAMES | {"z_age_only": "z-alone", "centile_age_only": "centile-alone"}
    scores = agrees(opened(reference), reference, rows, names)
    assert scores.iloc[-2][["z", "z_age_only"]].isna().tolist() == [True, False]


def test_groups_and_measures_loaded_from_a_file(opened, tmp_path):
    random, n = np.random.default_rng(2), 500
    data = pd.DataFrame({"age": random.uniform(5, 70, n), "sex": random.choice(["f", "m"], n)})
    data["hr"] = (200 - data.age - 9 * (data.sex == "m")) * random.lognormal(0, 0.06, n)
    data["excess"] = random.normal(data.age / 20 - 2, 1.5)
    cm.centiles("hr + excess ~ age", data, by="sex", model="normal").save(tmp_path / "r.json")
    reference = cm.load(tmp_path / "r.json")
    page, rows = opened(reference), data.head(6)
    wanted = reference.score(rows)[["hr_z", "excess_z"]].to_numpy()
    found = [page.fill(row).numbers("z") for row in rows.to_dict("records")]
    assert found == pytest.approx(wanted, abs=1e-8)
    assert page.fill({"hr": ""}).numbers("z") == pytest.approx([wanted[-1, 1]])


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "Sex,Agemos,L,M,S\n1,24,-2,16.5,0.08\n1,120,-2.6,16.6,0.12\n1,240,-1.8,23,0.13\n"
        "2,24,0,16.4,0.085\n2,120,-2.1,16.9,0.14\n2,240,0.5,21.7,0.15\n"
    )
    return path


@pytest.mark.parametrize("tails", ["plain", "who", "cdc"])
def test_published_tables_and_their_tail_rules(opened, table, tails):
    reference = cm.read_reference(table, measure="bmi", tails=tails, age_unit="years")
    rows = pd.DataFrame(
        {
            "sex": ["male", "female"] * 5,
            "age": [2, 2, 10.04, 7.3, 20, 20, 10, 15, 1.9, 12],
            "bmi": [16.5, 25, 40, 9, 31.5, 70, 1000, 22, 16, 1e7],
        }
    )
    agrees(opened(reference), reference, rows)


def test_a_table_in_two_covariates_with_gaps(opened, boys, tmp_path):
    fitted = cm.centiles("head ~ age + height", boys, edf=(1, 4, 2))
    fitted.table(age=range(4, 13), height=range(100, 165, 5), path=tmp_path / "two.csv")
    reference = cm.read_reference(tmp_path / "two.csv")
    rows = pd.DataFrame({"age": [8.3, 5, 11.5], "height": [131, 110, 152.5], "head": 53.0})
    page = opened(reference)
    assert agrees(page, reference, rows).z.notna().all()
    assert "gap" in page.fill({"age": 4.5, "height": 158}).text


def test_a_patient_on_the_median_is_marked_on_its_line(opened, table):
    reference = cm.read_reference(table, measure="bmi")
    page = opened(reference)
    on_line = """() => {
      const mark = document.querySelector("circle.patient");
      const point = new DOMPoint(mark.cx.baseVal.value, mark.cy.baseVal.value);
      return document.querySelector("path.median").isPointInStroke(point);
    }"""
    assert page.fill({"sex": "male", "age (months)": 180, "bmi": 19.8}).page.evaluate(on_line)
    assert not page.fill({"bmi": 20.5}).page.evaluate(on_line)
    assert "off the chart" in page.fill({"bmi": 500}).text


def test_the_normal_tail_agrees_with_scipy(opened, table):
    page, x = opened(cm.read_reference(table, measure="bmi")).page, np.linspace(-9, 45, 217)
    found = page.evaluate("all => all.map(logTail)", x.tolist())
    np.testing.assert_allclose(found, special.log_ndtr(-x), rtol=1e-11)
    found = page.evaluate("all => all.map(inverseLogTail)", special.log_ndtr(-x[x >= 0]).tolist())
    np.testing.assert_allclose(found, x[x >= 0], atol=1e-11)
