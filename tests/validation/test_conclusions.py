"""What a result concludes, where the truth is known and a careless reading would miss it."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from sklearn.neighbors import KNeighborsClassifier

import clinmodels as cm

LBW = cm.example("lbw")
FORMULA = "y ~ x0 + x1 + x2 + x3 + x4 + x5"


def patients(seed, effect, rows=200):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(rows, 6))).add_prefix("x")
    return data.assign(y=(random.logistic(size=rows) < effect * data["x0"] - 0.8).astype(int))


def words(result):
    return " ".join(str(result).split())


def test_a_bootstrap_that_flatters_a_memorising_classifier_promises_nothing():
    data = patients(1, 0)
    model = cm.classifier(FORMULA, data, KNeighborsClassifier(3))
    check = cm.validate(model, cm.Bootstrap(5), seed=1)
    assert check.measures.loc["c_statistic", "corrected"] > 0.6  # the truth is 0.5
    assert "expect a C" not in words(check)
    assert "cm.KFold()" in words(check)
    assert "expect a C" in words(cm.validate(model, cm.Bootstrap(5, method=".632+"), seed=1))

    both = words(cm.compare(cm.logistic(FORMULA, data), model, cm.Bootstrap(5), seed=1))
    assert "In new patients" not in both
    assert "KNeighborsClassifier" in both
    assert "favour the more flexible model" in both


def test_the_632_slope_of_a_ridge_model_is_not_swamped_by_nearly_empty_models():
    found, truth = [], []
    for seed in range(6):
        model = cm.logistic(FORMULA, patients(seed, 0.8), penalty=cm.Ridge(), seed=seed)
        check = cm.validate(model, cm.Bootstrap(30, method=".632"), seed=seed)
        found.append(check.measures.loc["calibration_slope", "corrected"])
        new = cm.evaluate(model, patients(99, 0.8, 5000))
        truth.append(new.measures.loc["calibration_slope", "estimate"])
    assert np.mean(found) == pytest.approx(np.mean(truth), abs=0.3)


def test_an_empty_model_is_said_to_have_a_c_of_one_half():
    model = cm.logistic("low ~ age + visits", LBW, select=cm.Backward(0.01))
    check = cm.validate(model, cm.Bootstrap(50), seed=1)
    assert "its C statistic is 0.5." in words(check)
    assert check.measures[["lower", "upper"]].isna().all(axis=None)


def test_a_correct_model_fails_hosmer_lemeshow_in_many_resamples_and_the_output_says_why():
    check = cm.validate(cm.logistic("y ~ x0", patients(1, 1, 500)), cm.Bootstrap(100), seed=1)
    assert (check.resamples["hosmer_lemeshow_p_train"] < 0.05).mean() > 0.15
    assert "Repeated rows inflate this test" in words(check)


def test_a_shrunken_model_is_offered_no_second_factor():
    model = cm.logistic("low ~ age + lwt + smoke", LBW, shrink="heuristic")
    assert "Bootstrap shrinkage" not in words(cm.validate(model, cm.Bootstrap(10), seed=1))


def test_folds_own_up_to_imputing_their_test_rows():
    data = patients(1, 1)
    data.loc[::3, "x0"] = np.nan
    model = cm.logistic(FORMULA, data, impute=cm.Chained(2), seed=1)
    assert "flatters" in words(cm.validate(model, cm.KFold(3), seed=1))
    assert "flatters" not in words(cm.validate(model, cm.KFold(3), gaps="bedside", seed=1))


def test_evaluating_on_the_development_rows_is_called_apparent(tmp_path):
    model = cm.logistic("low ~ lwt + smoke", LBW[:150])
    model.save(tmp_path / "model.json")
    for each in (model, cm.load(tmp_path / "model.json")):
        assert "apparent performance" in words(cm.evaluate(each, LBW[:150]))
        assert "apparent performance" not in words(cm.evaluate(each, LBW[100:]))


def test_an_evaluation_counts_the_values_that_other_units_put_out_of_range():
    kilograms = LBW.assign(lwt=LBW["lwt"] * 0.4536)
    below = (kilograms["lwt"] < LBW["lwt"].min()).sum()
    result = cm.evaluate(cm.logistic("low ~ lwt + smoke", LBW), kilograms)
    assert f"Outside the model's range lwt ({below} rows)" in words(result)


def test_a_ratio_that_overflows_in_tiny_units_is_not_called_separation():
    model = cm.logistic("low ~ lwt", LBW.assign(lwt=LBW["lwt"] / 1e5))
    assert "smaller step" in model.ratios()["sentence"].item()


def test_the_level_taken_as_a_published_reference_is_named():
    paper = cm.published("low ~ C(sex)", {"Intercept": 0, "sex[1]": 1})  # the paper's other is 0
    result = cm.evaluate(paper, LBW.assign(sex=1 + LBW["ui"]))
    assert "Taken as the reference sex = '2'" in words(result)


def test_a_column_headed_estimate_wins_over_one_headed_value():
    table = pd.DataFrame({"term": ["Intercept", "a"], "value": [0.1, 1.5], "estimate": [-2.3, 0.4]})
    assert cm.published("y ~ a", table).coefficients["estimate"].tolist() == [-2.3, 0.4]


def test_no_calibration_error_exceeds_one():
    paper = cm.published("low ~ lwt", {"Intercept": 0, "lwt": -1})
    errors = cm.evaluate(paper, LBW).measures.loc["ici":"emax"]
    assert (errors["estimate"] <= errors["upper"]).all()
    assert errors["upper"].max() <= 1


def test_a_new_intercept_matches_the_event_rate_however_wild_the_model():
    paper = cm.published("low ~ lwt", {"Intercept": 0, "lwt": 5})
    risks = cm.recalibrate(paper, LBW, slope=False).predict(LBW)
    assert risks.sum() == pytest.approx(LBW["low"].sum())


def test_profile_limits_are_found_beside_a_far_outlier():
    data = patients(3, -1, 60)
    data.loc[0, ["x0", "y"]] = 1e6, 1
    x, signs = data["x0"].to_numpy(), 1 - 2 * data["y"].to_numpy()
    model = cm.logistic("y ~ x0", data)

    def deviance(slope):
        return 2 * minimize_scalar(lambda a: np.logaddexp(0, signs * (a + slope * x)).sum()).fun

    for limit in np.log(model.coefficients.loc["x0", ["lower", "upper"]]):
        assert deviance(limit) + 2 * model.log_likelihood == pytest.approx(3.8415, abs=0.01)
