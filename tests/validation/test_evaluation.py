import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import from_r

import clinmodels as cm

SMALL, LARGE = "Survived ~ C(Pclass) + Sex", "Survived ~ C(Pclass) + Sex + Age + SibSp + Fare"
R = from_r("evaluation")
TITANIC = cm.example("titanic").assign(PassengerId=range(1, 892))
OLD = TITANIC.query("PassengerId <= 300").dropna(subset="Age")
NEW = TITANIC.query("PassengerId > 300")


@pytest.fixture(scope="module")
def model():
    return cm.logistic(LARGE, OLD)


@pytest.fixture(scope="module")
def result(model):
    return cm.evaluate(model, NEW, by="Sex")


def of_risks(risks, outcomes, **options):
    return cm.evaluate_risks(
        pd.DataFrame({"p": risks, "y": outcomes}), outcome="y", risk="p", **options
    )


def grouped(*groups):
    """From each group's size, events and risk."""
    sizes, events, risks = zip(*groups, strict=True)
    outcomes = np.concatenate(
        [np.arange(size) < count for size, count in zip(sizes, events, strict=True)]
    )
    return np.repeat(risks, sizes), outcomes


@pytest.mark.parametrize(
    "name", ["c_statistic", "calibration_slope", "calibration_intercept", "joint_intercept"]
)
def test_measures_with_their_limits_equal_r(name, result):
    assert_allclose(result.measures.loc[name], R[name], atol=1e-6)


@pytest.mark.parametrize(
    "name",
    ["brier", "scaled_brier", "observed_expected", "r2_nagelkerke", "ici", "e50", "e90", "emax"],
)
def test_the_other_estimates_equal_r(name, result):
    estimate, lower, upper = result.measures.loc[name]
    assert estimate == pytest.approx(R[name], abs=1e-6)
    assert lower < estimate < upper


def test_groups_thresholds_and_subgroups_equal_r(result):
    assert result.groups["n"].tolist() == R["sizes"]
    assert result.hosmer_lemeshow[["statistic", "df"]].tolist() == pytest.approx(
        [R["hosmer_lemeshow"], 10]
    )
    row, theirs = result.at_thresholds(0.3).iloc[0], R["at_threshold"]
    assert result.confusion(0.3).to_numpy().tolist() == [
        [theirs["tp"], theirs["fp"]],
        [theirs["fn"], theirs["tn"]],
    ]
    for rate in ("sensitivity", "specificity", "ppv", "npv"):
        assert row[rate] == pytest.approx(theirs[rate])
    assert row["net_benefit"] == pytest.approx((theirs["tp"] - theirs["fp"] * 3 / 7) / result.n)
    women = result.by_group.loc["female", ["c_statistic", "c_statistic_lower", "c_statistic_upper"]]
    assert_allclose(women, R["c_women"], atol=1e-6)


def test_the_published_hosmer_lemeshow_statistic():
    sizes, events = [19, 19, 19, 18, 19, 19, 18, 19, 19, 19], [1, 5, 1, 2, 5, 6, 6, 11, 16, 18]
    expected = [
        0.7531914,
        1.3558579,
        1.7318552,
        1.8984318,
        3.2065760,
        6.3562550,
        9.0558851,
        12.4279120,
        15.4751683,
        17.8828567,
    ]
    given = grouped(*zip(sizes, events, np.divide(expected, sizes), strict=True))
    test = of_risks(*given, groups=100, df=8).hosmer_lemeshow
    assert (test["groups"], round(test["statistic"], 3), round(test["p"], 5)) == (
        10,
        14.873,
        0.06166,
    )


def test_c_is_never_flipped():
    assert of_risks([0.9, 0.8, 0.2, 0.1], [0, 0, 1, 1]).measures.loc["c_statistic", "estimate"] == 0


def test_the_two_intercepts_differ():
    found = of_risks(*grouped((10, 5, 0.5), (10, 5, 0.8))).measures["estimate"]
    names = ["calibration_intercept", "joint_intercept", "calibration_slope"]
    assert_allclose(found[names], [-np.log(2), 0, 0], atol=1e-9)


def test_risks_of_0_and_1_all_count_and_are_clipped_openly():
    result = of_risks([0, 0.2, 0.4, 0.6, 0.8, 1], [1, 0, 1, 0, 1, 1])
    assert_allclose(result.measures.loc[["c_statistic", "brier"], "estimate"], [5 / 8, 1.8 / 6])
    assert result.to_dict()["clipped"] == 2


def test_few_distinct_risks():
    assert of_risks(*grouped((80, 8, 0.1), (20, 6, 0.3))).measures.loc[
        "ici", "estimate"
    ] == pytest.approx(0)
    test = of_risks(*grouped(*[(25, 5 * k, 0.2 * k) for k in range(1, 5)])).hosmer_lemeshow
    assert (test["groups"], test["df"]) == (4, 4)


def test_percentages_are_refused():
    with pytest.raises(cm.DataError, match="percentages"):
        of_risks([10, 55, 80], [0, 1, 1])


def test_a_published_model_predicts_by_its_table(model):
    paper = cm.published(LARGE, model.coefficients["estimate"][::-1].rename({"Intercept": "_cons"}))
    assert_allclose(paper.predict(NEW), model.predict(NEW))
    assert_allclose(
        cm.evaluate(paper, NEW).measures.loc["c_statistic"], R["c_statistic"], atol=1e-6
    )
    with pytest.raises(cm.OptionError, match="only an equation"):
        cm.validate(paper)


def test_a_published_model_names_what_does_not_match():
    with pytest.raises(cm.DataError, match=r"matches 'Agee'.*given for 'Age'"):
        cm.published("Survived ~ Age", {"Intercept": 1, "Agee": 2})
    with pytest.raises(cm.DataError, match="only one can be the reference"):
        cm.published("Survived ~ Pclass", {"Intercept": 1, "Pclass[2]": 2}).predict(NEW)


@pytest.mark.parametrize("slope", [True, False])
def test_recalibration_applies_the_calibration_line(slope, model):
    before, after = (
        np.log(p / (1 - p))
        for p in (m.predict(NEW) for m in (model, cm.recalibrate(model, NEW, slope=slope)))
    )
    a, b = (
        (R["joint_intercept"][0], R["calibration_slope"][0])
        if slope
        else (R["calibration_intercept"][0], 1)
    )
    assert_allclose(after, a + b * before, atol=1e-6)


def test_the_paired_test_on_new_data_equals_proc(model):
    result = cm.compare(cm.logistic(SMALL, OLD), model, data=NEW)
    assert_allclose(result.c_difference.iloc[0], R["paired"], rtol=1e-6)


def test_a_comparison_uses_the_rows_that_both_models_have():
    models = [cm.logistic(formula, TITANIC) for formula in (SMALL, LARGE)]
    result = cm.compare(*models, cm.Bootstrap(50), seed=3)
    assert_allclose(result.test, R["nested"], rtol=1e-6)
    assert_allclose(result.c_difference.loc["apparent"], R["fitted_paired"], rtol=1e-6)
    alone = cm.validate(cm.logistic(SMALL, TITANIC.dropna(subset="Age")), cm.Bootstrap(50), seed=3)
    assert_allclose(result.measures["a"], alone.measures["corrected"], atol=1e-9)


def test_compared_models_share_their_imputations_and_resamples():
    imputer = cm.Chained(3, sweeps=2)
    first = cm.logistic("Survived ~ Age + Sex", TITANIC, impute=imputer)
    second = cm.logistic(
        "Survived ~ Sex + Age + Fare",
        TITANIC,
        impute=imputer,
        select=cm.Backward(1e-30, keep=["Age", "Sex"]),
    )
    result = cm.compare(first, second, cm.Bootstrap(30))
    assert_allclose(result.measures["difference"], 0, atol=1e-6)
    assert result.test["df"] == 1


def test_models_that_are_not_nested_get_no_test():
    models = [
        cm.logistic(f"Survived ~ Sex + {term}", TITANIC)
        for term in ("rcs(Fare, 3)", "rcs(Fare, [1, 2, 50, 90])")
    ]
    assert cm.compare(*models, cm.Bootstrap(5)).test is None


def test_models_of_different_outcomes_are_refused():
    models = [cm.logistic("Survived ~ Sex", TITANIC, event=event) for event in (0, 1)]
    with pytest.raises(cm.OptionError, match="same outcome"):
        cm.compare(*models)
