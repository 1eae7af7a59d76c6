"""`cm.cox` from a table to its validation, against the answers of tests/reference/cox.R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import from_r

import clinmodels as cm
from clinmodels.numerics.distributions import Z_95

R = from_r("cox")
TERMS = "age + log(nodes) + C(grade) + hormon + log(pgr + 1)"
TIED = f"Surv(years, status) ~ {TERMS}"
CANDIDATES = "age + meno + size + C(grade) + nodes + pgr + er + hormon"
GBSG = cm.example("gbsg").assign(years=lambda d: np.ceil(d.rfstime / 365))
PBC = cm.example("pbc")
FITS = {
    "tied": (TIED, GBSG, (3, 5), None),
    "curved": (
        "Surv(rfstime, status) ~ rcs(age, [35, 50, 70]) + nodes * hormon",
        GBSG,
        (1000, 1826),
        None,
    ),
    "gaps": ("Surv(time, status) ~ age + log(bili) + sex + protime", PBC, (1826, 3000), 2),
}


@pytest.fixture(scope="module")
def model():
    return cm.cox(TIED, GBSG, horizon=3)


def assert_predicts_as(model, r, tolerance=1e-6):
    estimates = model.coefficients["estimate"]
    assert_allclose(estimates, [value for value in r["estimate"] if value], atol=tolerance)
    assert_allclose(model.predict(GBSG.iloc[R["patients"]]), r["risks"], atol=tolerance)


@pytest.mark.parametrize("name", FITS)
def test_a_fit_equals_coxph(name):
    (formula, data, horizons, event), r = FITS[name], R["fits"][name]
    model = cm.cox(formula, data, horizon=horizons[0], event=event)
    table = model.coefficients
    assert model.n == r["n"]
    assert_allclose([table["estimate"], table["se"]], [r["estimate"], r["se"]], 1e-7)
    assert_allclose(table[["lower", "upper"]][2:], r["limits"][2:], 1e-7)
    assert_allclose(model.fit[["log_likelihood", "aic", "bic", "lr_chi2"]], r["fit"], 1e-9)
    assert_allclose(-np.log(model.baseline_survival), r["hazard"], 1e-7)
    risks = [model.predict(data.iloc[R["patients"]], horizon=horizon) for horizon in horizons]
    assert_allclose(risks, r["risks"], 1e-7)
    assert_allclose(model.proportional_hazards, r["zph"], 1e-6)
    c, se = r["c"]
    found = cm.evaluate(model, data).measures.loc["c_statistic"]
    assert_allclose(found, [c, c - Z_95 * se, c + Z_95 * se], 1e-7)


def test_likelihood_ratios_equal_r(model):
    for kind, chi2 in R["tests"].items():
        assert_allclose(model.anova(kind)["chi2"], chi2, 1e-6)
    profiled = cm.cox(TIED, GBSG, horizon=3, ratio_intervals="profile").coefficients
    assert_allclose(profiled[["lower", "upper"]][:2], R["profile"], 1e-6)


def test_selection_by_aic_takes_the_path_of_step():
    rule = cm.Backward(criterion="aic")
    steps = cm.cox(f"Surv(years, status) ~ {CANDIDATES}", GBSG, horizon=3, select=rule).steps
    assert steps["term"].tolist() == R["dropped"]


def test_shrinkage_estimates_the_baseline_again():
    assert_predicts_as(cm.cox(TIED, GBSG, horizon=3, shrink="heuristic"), R["shrunk"])


@pytest.mark.parametrize("penalty", [cm.Ridge(0.1), cm.Lasso(0.03)], ids=["ridge", "lasso"])
def test_penalties_equal_glmnet(penalty):
    name, rows = type(penalty).__name__.lower(), GBSG[::8]
    assert_predicts_as(cm.cox(TIED, GBSG, horizon=3, penalty=penalty), R[name])
    # Our strength is interpolated on a coarser grid than the reference's.
    tuned = cm.cox(TIED, rows, horizon=3, penalty=type(penalty)(folds=len(rows)))
    assert tuned.strength == pytest.approx(R["tuned"][name], rel=0.1)


def test_firth_maximises_the_penalised_likelihood():
    model = cm.cox("Surv(years, status) ~ log(nodes) + hormon", GBSG[:60], penalty=cm.Firth())
    assert_allclose(model.coefficients["estimate"], R["firth"], atol=1e-6)


def test_imputation_agrees_with_mice():
    formula, r = "Surv(time, status) ~ age + bili + copper + chol", R["imputed"]
    table = cm.cox(formula, PBC, event=2, impute=cm.Chained(60), seed=1).coefficients
    # Up to half of the information is missing, so the Monte Carlo error is about 0.1 SE.
    assert_allclose((table["estimate"] - r["estimate"]) / r["se"], 0, atol=0.3)
    assert_allclose(table["se"], r["se"], 0.12)


def test_the_bootstrap_agrees_with_rms():
    formula = f"Surv(years, status) ~ {CANDIDATES} + I(nodes > 3) + I(pgr > 20)"
    formula = formula.replace("C(grade)", "grade")
    check = cm.validate(cm.cox(formula, GBSG[::4], horizon=3), cm.Bootstrap(2000), seed=1)
    names = ["somers_d", "calibration_slope", "r2_nagelkerke"]
    for name, (apparent, corrected) in zip(names, R["bootstrap"], strict=True):
        optimism = check.resamples[f"{name}_train"] - check.resamples[f"{name}_test"]
        error = optimism.std() * np.sqrt(1 / 2000 + 1 / 4000)
        assert check.measures.loc[name, "apparent"] == pytest.approx(apparent, abs=1e-6)
        assert check.measures.loc[name, "corrected"] == pytest.approx(corrected, abs=3.5 * error)


def test_new_rows_are_judged_as_in_r(model):
    early, late = GBSG[GBSG.pid < 1000], GBSG[GBSG.pid >= 1000]
    developed = cm.cox(TIED, early, horizon=3)
    paper = cm.published(
        TIED,
        developed.coefficients["estimate"],
        baseline_survival=developed.baseline_survival,
        horizon=3,
    )
    scored = late.assign(risk=developed.predict(late))
    for result in (
        cm.evaluate(developed, late),
        cm.evaluate(paper, late),
        cm.evaluate_risks(scored, outcome="status", time="years", risk="risk", horizon=3),
        cm.validate(model, cm.Split(where="pid >= 1000")).evaluation,
    ):
        names = ["c_statistic", "calibration_slope", "observed_expected"]
        assert_allclose(result.measures.loc[names, "estimate"], list(R["split"].values()), 1e-7)


def test_an_added_marker_is_tested_as_in_r(model):
    fewer = cm.cox(TIED.removesuffix(" + log(pgr + 1)"), GBSG, horizon=3)
    result, (gain, se) = cm.compare(fewer, model, cm.Bootstrap(20), seed=1), R["paired"]["c"]
    found = result.c_difference.iloc[0][["estimate", "lower", "upper"]]
    assert_allclose(found, [gain, gain - Z_95 * se, gain + Z_95 * se], 1e-7)
    assert result.test["chi2"] == pytest.approx(R["paired"]["chi2"])


def test_the_verbs_fit_save_predict_and_evaluate(command):
    r = R["fits"]["tied"]
    GBSG.to_csv("gbsg.csv", index=False)
    assert command("fit", "gbsg.csv", TIED, "--horizon", 3, "--save", "model.json").status == 0
    assert command("predict", "model.json", "gbsg.csv", "--out", "risks.csv").status == 0
    assert_allclose(pd.read_csv("risks.csv")["risk"][R["patients"]], r["risks"][0], 1e-7)
    columns = ["--risk", "risk", "--outcome", "status", "--time", "years", "--horizon", 3]
    for arguments in (["model.json", "gbsg.csv"], ["risks.csv", *columns]):
        measures = command("evaluate", *arguments, "--json").json["measures"]
        assert measures["c_statistic"]["estimate"] == pytest.approx(r["c"][0])
    assert "longest follow-up, 8" in command("validate", "gbsg.csv", TIED, "--horizon", 60).refusal


@pytest.mark.parametrize("horizon", [3, 5])
def test_recalibration_undoes_a_wrong_slope_and_baseline(model, horizon):
    wrong = cm.published(
        TIED, 2 * model.coefficients["estimate"], baseline_survival={3: 0.9, 5: 0.5}, horizon=3
    )
    updated = cm.recalibrate(wrong, GBSG, horizon=horizon)
    risks = [updated.predict(GBSG.iloc[R["patients"]], horizon=time) for time in (3, 5)]
    assert_allclose(risks, R["fits"]["tied"]["risks"], 1e-7)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([1 / 365.25, 12, 1e6]), st.floats(-1e4, 1e4))
def test_units_origins_and_the_order_of_rows_change_no_risk(model, seed, unit, origin):
    changed = GBSG.assign(years=GBSG.years * unit, age=GBSG.age + origin)
    changed = changed.sample(frac=1, random_state=seed)
    risks = cm.cox(TIED, changed, horizon=3 * unit).predict(changed)
    assert_allclose(risks.sort_index(), model.predict(GBSG), 1e-7)


SMALL = pd.DataFrame(
    {
        "t": [5, 12, 20, 26, 33, 41, 45, 48],
        "s": [1, 0, 1, 1, 0, 1, 0, 0],
        "x": [3, 1, 2, 5, 4, 1, 2, 3],
    }
)


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"t": [5, -12, 20, 26, 33, 41, 45, 48]}, {}, "-12.*cannot be negative"),
        ({"s": [1, 0, 2, 1, 0, 2, 0, 0]}, {}, "event"),
        ({"s": 0}, {}, "event"),
        ({}, {"horizon": 60}, "horizon, 60, is past the longest follow-up, 48"),
        ({}, {"horizon": 2}, "first event is at 5, after the horizon, 2"),
        ({"t": 7, "s": 1}, {}, "same time"),
        ({"s": [0, 1, 1, 1, 0, 1, 0, 0], "x": [1, 0, 0, 0, 0, 0, 0, 0]}, {}, "censored before"),
        ({}, {"horizon": -1}, "positive"),
        ({"x": [0, 1, 0, 0, 1, 0, 1, 0]}, {}, "x.*infinite"),
        ({"x": 1}, {}, "'x'|x "),
        ({}, {"cluster": "x", "intercepts": "random"}, "one baseline"),
    ],
)
def test_refusals(changes, options, words):
    with pytest.raises(cm.Error, match=words):
        cm.cox("Surv(t, s) ~ x", SMALL.assign(**changes), **options)


def test_a_horizon_past_follow_up_is_refused_later_too(model):
    with pytest.raises(cm.OptionError, match="horizon, 9, is past the longest follow-up, 8"):
        model.predict(GBSG, horizon=9)
    with pytest.raises(cm.OptionError, match="horizon, 3, is past the longest follow-up, 2"):
        cm.evaluate(model, GBSG[GBSG.years <= 2])


@pytest.mark.parametrize("horizon", [None, 730])
def test_recalibrating_the_baseline_alone_restores_a_wrong_one(horizon):
    formula = "Surv(rfstime, status) ~ age + nodes"
    fitted = cm.cox(formula, GBSG, horizon=1826)
    survival = {730: 0.99, 1826: 0.9}
    wrong = cm.published(formula, fitted.coefficients["estimate"], baseline_survival=survival)
    updated = cm.recalibrate(wrong, GBSG, slope=False, horizon=horizon)
    assert_allclose(updated.predict(GBSG), fitted.predict(GBSG, horizon=horizon), rtol=1e-8)
