from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import from_r

import clinmodels as cm

FORMULAS = {
    "lbw": "low ~ age + lwt + race + smoke + ptl + ht + ui + visits",
    "titanic": "Survived ~ C(Pclass) + Sex + Age + SibSp + Parch + Fare + Embarked",
    "pbc": "I(status == 2) ~ age + sex + log(bili) + albumin + chol + copper"
    " + platelet + protime + C(stage)",
}
R = from_r("logistic")
each_table = pytest.mark.parametrize("name", FORMULAS)


@cache
def fitted(name, **recipe):
    return cm.logistic(FORMULAS[name], cm.example(name), **recipe)


@each_table
def test_estimates_errors_and_risks(name):
    model, theirs = fitted(name), R["fits"][name]
    assert model.n == theirs["n"]
    for column in ("estimate", "se"):
        assert_allclose(model.coefficients[column], theirs[column], rtol=1e-6)
    for measure in ("log_likelihood", "aic", "bic", "null_deviance"):
        assert model.fit[measure] == pytest.approx(theirs[measure], rel=1e-9)
    assert_allclose(model.predict(cm.example(name)).dropna()[:20], theirs["fitted"], rtol=1e-6)


@each_table
def test_profile_intervals(name):
    table, theirs = fitted(name).coefficients, R["fits"][name]
    limits, se = np.log(table[["lower", "upper"]].to_numpy()), table[["se"]].to_numpy()
    assert_allclose(limits / se, theirs["profile"] / se, atol=1e-5)
    assert_allclose(limits / se, theirs["confint"] / se, atol=2e-3)  # confint interpolates


@each_table
def test_deviance_tables(name):
    model, theirs = fitted(name), R["fits"][name]
    assert_allclose(model.anova()["chi2"], theirs["dropped"], atol=1e-6)
    assert_allclose(model.anova("sequential")["chi2"], theirs["sequential"], atol=1e-6)


@each_table
@pytest.mark.parametrize("test", ["wald", "lr"])
@pytest.mark.parametrize("kind", [cm.Backward, cm.Forward])
def test_selection_paths(name, kind, test):
    steps = fitted(name, select=kind(0.05, test=test)).steps
    theirs = R["fits"][name][f"{kind.direction}_{test}"]
    assert steps["term"].tolist() == list(theirs)
    assert_allclose(steps["p"], list(theirs.values()), rtol=1e-5, atol=1e-12)


@each_table
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_selection_by_a_criterion_is_that_of_step(name, criterion):
    steps = fitted(name, select=cm.Backward(criterion=criterion)).steps
    assert steps["term"].tolist() == R["fits"][name][f"step_{criterion}"]


def test_splines_interactions_and_their_contrast_are_those_of_rms(lbw):
    model = cm.logistic("low ~ rcs(lwt, 4) + race * smoke", lbw)
    for column in ("estimate", "se"):
        assert_allclose(model.coefficients[column], R["curved"][column], rtol=1e-6)
    row = model.ratios().loc["lwt: 140 vs 110"]
    assert_allclose([row["estimate"], row["se"]], R["curved"]["contrast"], rtol=1e-6)


def test_unadjusted_ratios_and_increments():
    model = fitted("lbw")
    alone = model.ratios(adjusted=False).query("predictor == 'race'")
    assert_allclose(alone["estimate"], R["unadjusted"], rtol=1e-6)
    row = model.ratios({"lwt": 10}).loc["lwt: per 10"]
    assert row["estimate"] == pytest.approx(10 * R["fits"]["lbw"]["estimate"][2])
    assert_allclose(np.log([row["lower"], row["upper"]]) / 10, R["fits"]["lbw"]["profile"][2], 1e-4)
    assert row["sentence"].startswith("Each rise of 10 in lwt goes with 15% lower odds")


def test_profile_limits_of_a_wide_model_with_rare_levels():
    """With one factor, the limits of a level depend only on it and the reference."""
    sizes = np.arange(6, 51)
    level = np.repeat(np.arange(45), sizes)
    data = pd.DataFrame(
        {"g": level, "y": np.concatenate([np.arange(n) < 1 + n // 5 for n in sizes])}
    )
    wide = cm.logistic("y ~ C(g)", data).coefficients
    for other in (1, 20, 44):
        pair = cm.logistic("y ~ C(g)", data[data["g"].isin([0, other])]).coefficients
        limits = [table.loc[f"g[{other}]", ["lower", "upper"]] for table in (wide, pair)]
        assert_allclose(*limits, rtol=1e-4)
