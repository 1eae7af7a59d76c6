"""What needs no browser."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import clinmodels as cm
from clinmodels.calculators.forms import rounded_range


def data_in(path):
    text = Path(path).read_text(encoding="utf-8")
    return json.loads(re.search(r'application/json">(.*?)</script>', text)[1])


@pytest.fixture(scope="module")
def births():
    return cm.logistic("low ~ age + lwt", cm.example("lbw"))


def test_a_page_holds_no_patients_time_or_value(tmp_path):
    random = np.random.default_rng(3)
    data = pd.DataFrame({"t": random.exponential(5, 300), "x": random.normal(50, 9, 300)})
    data["d"] = random.integers(0, 2, 300)
    page = cm.calculator(cm.cox("Surv(t, d) ~ x", data, horizon=4), tmp_path / "page.html")
    held = np.array(re.findall(r"\d+\.\d+", page.read_text(encoding="utf-8")), float)
    assert 0 < len(json.dumps(data_in(page))) < 600
    assert not np.isclose(held[:, None], data[["t", "x"]].to_numpy().ravel(), 1e-6, 0).any()


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6))
def test_a_range_is_rounded_by_a_hundredth_at_most(low, span):
    high, slack = low + span, 1e-5 * span
    outer, inner = rounded_range(low, high, True), rounded_range(low, high, False)
    for margin in (low - outer[0], outer[1] - high, inner[0] - low, high - inner[1]):
        assert -slack <= margin <= span / 100 + slack


def test_refusals(births, tmp_path):
    classifier = cm.classifier("low ~ age", cm.example("lbw"), LogisticRegression())
    for items, options, message in [
        ([births, classifier], {}, "classifier has no equation"),
        ([], {}, "at least one"),
        ("model.json", {}, "not str"),
        (births, {"labels": {"lwtt": "Weight"}}, "Did you mean 'lwt'"),
        (births, {"labels": ["Weight"]}, "by column"),
        (births, {"horizons": 5}, "Cox models only"),
    ]:
        with pytest.raises(cm.OptionError, match=message):
            cm.calculator(items, tmp_path / "page.html", **options)
    assert not list(tmp_path.iterdir())


def test_the_verb_joins_saved_files_and_a_published_table(command, births):
    births.save("model.json")
    Path("lms.csv").write_text("Month,L,M,S\n0,0.3,3.3,0.14\n12,0.1,9.6,0.11\n")
    ran = command(
        *("calculator", "model.json", "lms.csv", "--out", "page.html", "--measure", "weight"),
        *("--tails", "who", "--abnormal-below", 3, "--name", "Births", "--name", "Infants"),
        *("--label", "lwt=Weight, lb (1 lb = 454 g)"),
    )
    assert ran.status == 0, ran.err
    model, reference = data_in("page.html")
    assert model["coefficients"] == pytest.approx(births.coefficients.estimate.tolist())
    (measure,) = reference["measures"]
    assert (measure["below"], measure["charts"][0]["curves"]["tails"]) == (3, "who")
    text = Path("page.html").read_text(encoding="utf-8")
    assert ">Weight, lb (1 lb = 454 g)<" in text
    assert "<option>Infants</option>" in text


@pytest.mark.parametrize(
    ("label", "shown"), [("Age (years)", "Age (years), here in months"), ("Months", "Months")]
)
def test_a_label_does_not_hide_a_tables_unit(tmp_path, label, shown):
    (tmp_path / "lms.csv").write_text("Month,L,M,S\n0,0.3,3.3,0.14\n12,0.1,9.6,0.11\n")
    table = cm.read_reference(tmp_path / "lms.csv", measure="weight")
    page = cm.calculator(table, tmp_path / "page.html", labels={"age": label})
    assert f">{shown}</label>" in page.read_text(encoding="utf-8")


def test_the_verb_takes_a_papers_coefficients(command):
    Path("b.csv").write_text("term,estimate\nage,0.02\n")
    options = ("--formula", "Surv(t, d) ~ age", "--baseline-survival", 0.9, "--horizon", 5)
    assert command("calculator", "b.csv", *options).status == 0
    assert data_in("calculator.html")[0]["coefficients"] == pytest.approx([-2.250367, 0.02])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "at least one"),
        ("absent.json", "absent.json"),
        ("model.json --out model.json", "must end in .html"),
        ("model.json --name a --name b", "once for each file"),
        ("model.json --label age", "age=Age"),
        ("model.json --tails who", "for a published table"),
        ("model.json --abnormal-above 97", "for references"),
        ("model.json table.csv", "--formula"),
        ("a.csv b.csv --measure bmi", "one at a time"),
    ],
)
def test_the_verb_refuses(command, births, arguments, message):
    births.save("model.json")
    assert message in command("calculator", *arguments.split()).refusal
