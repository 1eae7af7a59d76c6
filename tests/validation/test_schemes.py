import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

import clinmodels as cm
from benchmarks.bootstrap import unpenalised

FORMULA = "Survived ~ C(Pclass) + Sex + SibSp + Fare"


@pytest.fixture(scope="module")
def titanic():
    return cm.example("titanic").assign(PassengerId=range(1, 892))


def noise(rows, columns, seed):
    random = np.random.default_rng(seed)
    return (
        pd.DataFrame(random.normal(size=(rows, columns)))
        .add_prefix("x")
        .assign(y=np.arange(rows) % 2)
    )


def test_a_split_by_condition_is_fitting_one_part_and_evaluating_the_other(titanic):
    rule, late = cm.Backward(0.01), titanic["PassengerId"] > 500
    check = cm.validate(
        cm.logistic(FORMULA, titanic, select=rule), cm.Split(where="PassengerId > 500")
    )
    early = cm.logistic(FORMULA, titanic[~late], select=rule)
    pd.testing.assert_frame_equal(check.model.coefficients, early.coefficients)
    pd.testing.assert_frame_equal(
        check.evaluation.measures, cm.evaluate(early, titanic[late]).measures
    )


def test_a_random_split_is_stratified_and_warns_when_small(titanic):
    check = cm.validate(cm.logistic(FORMULA, titanic), cm.Split(0.2), seed=1)
    assert (check.model.n, check.evaluation.n) == (713, 178)
    assert check.evaluation.to_dict()["events"] in (68, 69)
    assert "imprecise" in str(check)


def test_cross_validation_replays_the_selection():
    found = []
    for seed in range(12):
        model = cm.logistic("y ~ .", noise(200, 20, seed), select=cm.Backward(0.15))
        found.append(cm.validate(model, cm.KFold(10), seed=seed).measures.loc["c_statistic"])
    apparent, corrected = pd.DataFrame(found)[["apparent", "corrected"]].mean()
    assert apparent > 0.6
    assert corrected == pytest.approx(0.5, abs=0.04)


def test_the_632_plus_rule_sees_through_a_learner_that_memorises():
    """Efron and Tibshirani's example: one nearest neighbour, on noise."""
    model = cm.classifier("y ~ .", noise(400, 3, 0), KNeighborsClassifier(1))
    found = [
        cm.validate(model, cm.Bootstrap(20, method=method), seed=1).measures.loc[
            "brier", "corrected"
        ]
        for method in (".632", ".632+")
    ]
    assert found == pytest.approx([0.316, 0.5], abs=0.06)


@pytest.mark.parametrize("scheme", [cm.Bootstrap(8), cm.KFold(4), cm.Split()])
def test_a_classifier_goes_through_the_same_schemes_and_measures(scheme, titanic):
    estimator = unpenalised().set_params(tol=1e-12)
    models = cm.classifier(FORMULA, titanic, estimator), cm.logistic(FORMULA, titanic)
    theirs, ours = (cm.validate(model, scheme, seed=2).measures for model in models)
    pd.testing.assert_frame_equal(theirs, ours, atol=1e-5)


def test_a_forest_is_cross_validated_by_default_and_follows_the_seed():
    data = noise(120, 3, 1)
    first, second = (
        cm.classifier("y ~ .", data, RandomForestClassifier(3), seed=5) for _ in range(2)
    )
    assert first.predict(data).equals(second.predict(data))
    check = cm.validate(first, seed=1)
    assert check.scheme == cm.KFold(10, 5)
    assert (
        check.measures.loc["c_statistic", "corrected"]
        < 0.62
        < 0.9
        < check.measures.loc["c_statistic", "apparent"]
    )


def test_gaps_at_the_bedside_cost_performance_and_the_outcome_does_not_leak():
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 4000))
    data = pd.DataFrame({"x": x, "z": z, "y": 1.5 * x + 0.5 * z + random.logistic(size=4000) > 0})
    complete = cm.evaluate(cm.logistic("y ~ x + z", data), data).measures.loc[
        "c_statistic", "estimate"
    ]
    gappy = data.assign(x=data["x"].mask(random.random(4000) < 0.4))
    model = cm.logistic("y ~ x + z", gappy, impute=cm.Chained(5, sweeps=2), seed=1)
    filled = cm.evaluate(model, gappy.fillna({"x": 0})).measures.loc["c_statistic", "estimate"]
    for scheme in (cm.Bootstrap(8), cm.KFold(4)):
        measured, bedside = (
            cm.validate(model, scheme, seed=1, gaps=gaps).measures.loc["c_statistic", "corrected"]
            for gaps in ("measured", "bedside")
        )
        assert measured == pytest.approx(complete, abs=0.015)
        assert filled - 0.03 < bedside < filled + 0.01


def test_a_split_still_accounts_for_the_rows_left_out(titanic):
    check = cm.validate(cm.logistic("Survived ~ Age + Sex", titanic), cm.Split(0.3), seed=1)
    assert (check.to_dict()["n"], check.to_dict()["left_out"]) == (500, 177)
    assert "177 of 891 left out for missing Age (177); 500 in the training part" in " ".join(
        str(check).split()
    )
