import numpy as np
import pandas as pd
import pytest

import clinmodels as cm
from clinmodels.data.expressions import OPERATIONS

OTHER = "Other (not in this list)"


@pytest.fixture(scope="module")
def patients():
    random, n = np.random.default_rng(4), 900
    data = pd.DataFrame(
        {
            "age": random.uniform(20, 90, n),
            "crp": random.lognormal(2, 1, n),
            "excess": random.normal(0, 4, n),
            "stage": random.choice(["I", "II", "III"], n),
            "sex": random.choice(["f", "m"], n),
            "grade": random.choice([1, 2, 5], n),
            "site": random.choice(list("ABCDEF"), n),
        }
    )
    linear = 0.03 * (data.age - 55) + 0.6 * (data.stage == "III") + data.site.map(ord) % 3 * 0.6
    data["dead"] = (random.logistic(size=n) < linear - 1).astype(int)
    data["years"] = random.exponential(6 * np.exp(-linear))
    return data


def risks_on(page, rows):
    return np.array([page.fill(row).numbers("risk") for row in rows.to_dict("records")])


@pytest.mark.parametrize(
    ("terms", "columns"),
    [
        ("rcs(age, 5) + rcs(log(crp), 3) + stage", "age crp stage"),
        ("rcs(age, 4) * stage + sex * stage * excess", "age stage sex excess"),
        ("stage:sex + age:C(grade)", "stage sex age grade"),
        ("C(stage, ref='II') * C(grade, ref=5) + C(age > 60)", "stage grade age"),
        ("I(stage == 'III' or age >= 80) + I(not (sex != 'f' and age < 50))", "stage age sex"),
        ("I(min(age, 60) ** 2 / 100) + sqrt(crp) + I(abs(-excess)) + log2(age)", "age crp excess"),
        ("I(exp(excess / 9) - log10(crp) * max(age, 40)) + I(age <= 30)", "age crp excess"),
    ],
)
def test_a_logistic_page_gives_pythons_risks(opened, patients, terms, columns):
    model = cm.logistic(f"dead ~ {terms}", patients)
    rows = patients[columns.split()].head(12)
    assert risks_on(opened(model), rows)[:, 0] == pytest.approx(model.predict(rows), abs=1e-10)


def test_the_page_knows_every_operation(opened, patients):
    page = opened(cm.logistic("dead ~ age", patients)).page
    numbers = [-2.5, -1.0, 0.0, 1.0, 3.0, np.nan]
    single = {"not", "negative", "log", "log2", "log10", "exp", "sqrt", "abs", "missing"}
    for name, operation in OPERATIONS.items():
        cases = [[a] if name in single else [a, b] for a in numbers for b in numbers]
        found = page.evaluate("([k, all]) => all.map(c => OPERATIONS[k](...c))", [name, cases])
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(found, operation(*np.transpose(cases)), 1e-14, err_msg=name)


@pytest.mark.parametrize("intercepts", ["random", "fixed"])
def test_a_centre_has_its_own_risk_and_any_other_the_average(opened, patients, intercepts):
    model = cm.logistic("dead ~ age + stage", patients, cluster="site", intercepts=intercepts)
    rows, page = patients[["age", "stage", "site"]].head(10), opened(model)
    own, average = model.predict(rows), model.predict(rows, kind="average")
    assert np.abs(own - average).max() > 0.05
    assert risks_on(page, rows)[:, 0] == pytest.approx(own, abs=1e-10)
    assert risks_on(page, rows.assign(site=OTHER))[:, 0] == pytest.approx(average, abs=1e-10)
    assert "average centre" in page.text


def test_a_cox_page_gives_each_horizon_fitted_or_saved(opened, patients, tmp_path):
    model = cm.cox("Surv(years, dead) ~ rcs(age, 3) + stage", patients, horizon=5)
    rows = patients[["age", "stage"]].head(6)
    wanted = np.transpose([model.predict(rows, horizon=time) for time in (1, 2.5, 5)])
    model.save(tmp_path / "cox.json", horizons=[1, 2.5])
    for items, options in ((model, {"horizons": [2.5, 1]}), (cm.load(tmp_path / "cox.json"), {})):
        page = opened(items, **options)
        assert risks_on(page, rows) == pytest.approx(wanted, abs=1e-10)
        assert "Risk of dead by time 2.5 (years)" in page.text


def test_imputed_shrunk_and_recalibrated_models(opened, patients):
    gaps = patients.assign(crp=patients.crp.mask(patients.index % 7 == 0))
    model = cm.logistic("dead ~ age + crp", gaps, impute=cm.Chained(3), shrink="heuristic", seed=1)
    rows = patients[["age", "crp"]].head(4)
    for each in (model, cm.recalibrate(model, patients.tail(300))):
        assert risks_on(opened(each), rows)[:, 0] == pytest.approx(each.predict(rows), abs=1e-10)


def test_published_models_give_the_risks_worked_by_hand(opened):
    logistic = cm.published("y ~ age + race", {"Intercept": -3, "age": 0.05, "race[black]": 1})
    cox = cm.published(
        "Surv(t, d) ~ age", {"age": 0.02}, baseline_survival={5: 0.9, 10: 0.8}, centre=1
    )
    page = opened({"Logistic": logistic, "Cox": cox})
    assert page.fill({"age": 40, "race": "black"}).numbers("risk") == pytest.approx([0.5])
    page.fill({"age": 60, "race": "None of these (the reference level)"})
    assert page.numbers("risk") == pytest.approx([0.5])
    page.page.get_by_label("Calculator", exact=True).select_option("Cox")
    assert page.numbers("risk") == []  # the other model's age may be in another unit
    assert page.fill({"age": 50}).numbers("risk") == pytest.approx([0.1, 0.2])


def test_a_label_does_not_hide_which_level_is_the_event(opened, patients):
    model = cm.logistic("dead ~ age", patients, event=0)
    assert opened(model).page.title() == "Risk of dead = 0"
    assert opened(model, labels={"dead": "living"}).page.title() == "Risk of living (dead = 0)"


def test_a_model_with_no_terms_gives_the_event_rate(opened, patients):
    model = cm.logistic("dead ~ excess", patients, select=cm.Backward(1e-6))
    assert opened(model).numbers("risk") == pytest.approx([patients.dead.mean()])


def test_values_outside_the_data_are_flagged_and_impossible_ones_refused(opened, patients):
    page = opened(cm.logistic("dead ~ age + log(crp)", patients))
    assert "20.1 to 89.9 in the data" in page.page.locator("form").inner_text()
    assert "Outside" not in page.fill({"age": patients.age.max(), "crp": patients.crp.min()}).text
    assert "Outside the model's data: age." in page.fill({"age": 91}).text
    assert len(page.numbers("risk")) == 1
    assert "log(crp)" in page.fill({"crp": 0}).text
    assert page.numbers("risk") == []
    assert page.fill({"crp": ""}).text == "Still needed: crp."
