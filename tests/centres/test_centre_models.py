"""Models with centres, as a user fits, uses and validates them."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import from_r
from scipy import integrate, special, stats

import clinmodels as cm
from benchmarks.centre_truth import trial

REAL = {
    "contraception": ('use ~ age + urban + I(livch != "0")', "district", "Y"),
    "pancreatitis": ("outcome ~ age + risk + rx", "site", "1_yes"),
}
KINDS = ["random", "fixed"]


def real(name, intercepts):
    (formula, cluster, event), data = REAL[name], cm.example(name)
    return cm.logistic(formula, data, event=event, cluster=cluster, intercepts=intercepts), data


def hospitals(count=12, each=30, sd=0.8, intercept=-1, seed=1):
    random, centre = np.random.default_rng(seed), np.arange(count).repeat(each)
    x, z = random.normal(size=(2, len(centre)))
    effects = sd * stats.norm.ppf((centre + 0.5) / count)
    y = random.logistic(size=len(centre)) < intercept + x + effects
    return pd.DataFrame({"site": [f"H{own}" for own in centre], "x": x, "z": z, "y": y * 1})


def fit(data, intercepts="random", **recipe):
    return cm.logistic("y ~ x + z", data, cluster="site", intercepts=intercepts, **recipe)


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("name", REAL)
def test_random_intercepts_equal_glmer(name):
    (model, data), expected = real(name, "random"), from_r("centres")[name]["random"]
    assert_allclose(model.coefficients["estimate"], expected["estimates"], atol=1e-4)
    assert_allclose(model.coefficients["se"], expected["se"], atol=1e-4)
    assert model.cluster_sd == pytest.approx(expected["sd"], abs=1e-4)
    assert model.icc == pytest.approx(1 / (1 + np.pi**2 / 3 / expected["sd"] ** 2), abs=1e-4)
    assert model.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-4)
    assert_allclose(model.cluster_effects["estimate"], expected["effects"], atol=1e-4)
    assert_allclose(model.cluster_effects["se"], expected["effect_sds"], atol=1e-4)
    assert_allclose(model.predict(data)[::25], expected["risks"], atol=1e-4)


@pytest.mark.parametrize("name", REAL)
def test_fixed_intercepts_equal_glm(name):
    (model, _), expected = real(name, "fixed"), from_r("centres")[name]["fixed"]
    table = model.coefficients
    assert_allclose(table["estimate"][1:], expected["estimates"], atol=1e-6)
    assert_allclose(table["se"][1:], expected["se"], atol=1e-6)
    intercepts = table.loc["Intercept", "estimate"] + model.cluster_effects["estimate"]
    assert_allclose(intercepts[expected["mixed"]], expected["intercepts"], atol=1e-6)
    assert "half an event" in words(model)


def test_the_se_of_a_fixed_effect_allows_for_the_centres_case_mix():
    expected = from_r("centres")["mix"]
    data = pd.DataFrame(expected["data"])
    found = cm.logistic("y ~ x", data, cluster="centre", intercepts="fixed").cluster_effects
    assert_allclose(found[["estimate", "se"]].T, [expected["estimate"], expected["se"]], atol=1e-6)


@pytest.mark.parametrize("name", REAL)
def test_a_model_and_a_column_of_risks_are_pooled_as_by_metafor(name):
    (model, data), (formula, cluster, event) = real(name, "common"), REAL[name]
    risks = cm.evaluate_risks(
        data.assign(p=model.predict(data)),
        outcome=formula.split()[0], event=event, risk="p", cluster=cluster,
    )  # fmt: skip
    for found in (cm.evaluate(model, data), risks):
        assert_allclose(
            found.meta_analysis, from_r("centres")[name]["by_centre"]["pooled"], atol=1e-5
        )


@pytest.mark.parametrize("intercepts", KINDS)
def test_leaving_out_a_centre_equals_refitting_without_it(intercepts):
    data = hospitals(5)
    check = cm.validate(fit(data, intercepts), cm.LeaveOneClusterOut())
    own = data["site"] == "H2"
    alone = cm.evaluate(fit(data[~own], intercepts), data[own]).measures["estimate"]
    names = ["c_statistic", "calibration_intercept", "calibration_slope"]
    assert_allclose(check.by_cluster.loc["H2", names], alone[names], atol=1e-5)


@pytest.mark.parametrize("intercepts", KINDS)
def test_the_corrected_c_is_near_the_truth_for_both_questions(intercepts):
    trials = [
        trial(seed, 20, 40, intercepts, {"corrected": cm.Bootstrap(25)}) for seed in range(16)
    ]
    found = pd.concat(trials).groupby(level=0).mean()
    assert_allclose(found["corrected"], found["truth"], atol=0.02)
    assert found.loc["row", "apparent"] > found.loc["row", "truth"] + 0.02
    assert found.loc["row", "truth"] > found.loc["cluster", "truth"] + 0.04


@pytest.mark.parametrize("scheme", [cm.KFold(5, unit="row"), cm.Split(unit="row")])
def test_held_out_rows_find_no_skill_in_centres_that_differ_by_chance(scheme):
    data = hospitals(300, 12)
    data["y"] = np.random.default_rng(2).permutation(data["y"])
    check = cm.validate(fit(data, "fixed"), scheme, seed=1)
    assert check.measures.loc["c_statistic", "corrected"] == pytest.approx(0.5, abs=0.05)


def test_an_unseen_centre_gets_the_average_risk_and_is_labelled():
    data = hospitals(200, 100, sd=2, intercept=-3)
    model = cm.logistic("y ~ x", data, cluster="site")
    new = pd.DataFrame({"x": 0.0, "site": ["H199", "elsewhere", None]})
    assert model.prediction_kinds(new).tolist() == ["conditional", "average", "average"]
    own, *others = model.predict(new)
    assert own > 0.8
    assert others == pytest.approx([0.047, 0.047], abs=0.005)
    level, sd = model.coefficients.loc["Intercept", "estimate"], model.cluster_sd
    exact = integrate.quad(lambda u: special.expit(level + sd * u) * stats.norm.pdf(u), -9, 9)[0]
    assert exact == pytest.approx(0.13, abs=0.01)
    assert_allclose(model.predict(new, kind="marginal"), exact, atol=1e-7)


@pytest.mark.parametrize("intercepts", KINDS)
@pytest.mark.parametrize("unit", ["row", "cluster"])
def test_a_lone_patient_no_events_and_missing_labels_are_all_accounted_for(intercepts, unit):
    data = hospitals()
    data.loc[data["site"] == "H1", "y"] = 0
    data.loc[0, "site"], data.loc[100:104, "site"] = "solo", None
    model = fit(data, intercepts)
    assert (model.n, len(model.cluster_effects)) == (355, 13)
    assert_allclose(model.coefficients, fit(data.dropna(), intercepts).coefficients)
    assert model.cluster_effects["estimate"].idxmin() == "H1"
    check = cm.validate(model, cm.Bootstrap(10, unit), seed=1)
    assert "(no events): centres" in words(check)
    assert json.dumps(check.to_dict(), allow_nan=False)


def test_centres_that_do_not_differ_give_the_standard_model():
    data = pd.concat([hospitals(1, 60).assign(site=name) for name in "abcd"], ignore_index=True)
    model, columns = fit(data), ["estimate", "se"]
    assert (model.cluster_sd, model.icc) == (0, 0)
    standard = cm.logistic("y ~ x + z", data).coefficients
    assert_allclose(model.coefficients[columns], standard[columns], atol=1e-6)


def test_an_interval_that_fitted_intercepts_shrink_to_nothing_is_called_too_narrow():
    data = hospitals()
    model = fit(data, "fixed")
    assert "pooled intercept are too narrow" in words(cm.evaluate(model, data))
    assert "intercept are too narrow" not in words(cm.evaluate(model, data, kind="average"))


def test_new_data_without_a_label_get_average_predictions():
    data = hospitals()
    model = fit(data)
    found = cm.evaluate(model, data.assign(site=None))
    assert found.by_cluster is None
    assert_allclose(found.measures, cm.evaluate(model, data, kind="average").measures)


def test_a_lasso_can_be_tuned_beside_fixed_intercepts():
    for seed in range(4):
        model = fit(hospitals(seed=seed), "fixed", penalty=cm.Lasso(), seed=1)
        plain = fit(hospitals(seed=seed), "fixed")
        assert 0.5 < (model.coefficients / plain.coefficients).loc["x", "estimate"] < 1


@pytest.mark.parametrize(
    ("change", "kinds", "cause"),
    [
        ({"site": "a"}, KINDS, "needs two or more"),
        ({"site": None}, KINDS, "missing site"),
        ({"site": np.arange(360)}, KINDS, "names the centres, not the patients"),
        ({"y": np.arange(360) // 30 % 2}, KINDS, "a trait of the centre"),
        ({"site": np.arange(360) // 2}, ["fixed"], "hold 2 patients on average"),
        ({"z": np.arange(360) // 30}, ["fixed"], "'z' does not vary within"),
    ],
)
def test_centres_that_cannot_be_modelled_are_refused_with_the_cause(change, kinds, cause):
    for intercepts in kinds:
        with pytest.raises(cm.Error, match=cause):
            fit(hospitals().assign(**change), intercepts)
