import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import from_r

import clinmodels as cm

LBW = "low ~ age + lwt + race + smoke + ptl + ht + ui + visits"
SEPARATED = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1], "y": [0, 1, 0, 1, 1, 1]})
R = from_r("logistic")


@pytest.mark.parametrize("name", ["lbw", "separated"])
def test_firth_equals_logistf(name, lbw):
    given, theirs = (LBW, lbw) if name == "lbw" else ("y ~ x", SEPARATED), R["firth"][name]
    table = cm.logistic(*given, penalty=cm.Firth()).coefficients
    for column in ("estimate", "se", "p"):
        assert_allclose(table[column], theirs[column], atol=1e-6)
    for column in ("lower", "upper"):
        assert_allclose(np.log(table[column]), theirs[column], atol=1e-4)
    refitted = cm.logistic(*given, penalty=cm.Firth(correct_intercept=True))
    assert refitted.coefficients["estimate"].iloc[0] == pytest.approx(theirs["flic"], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "penalty"), [("ridge", cm.Ridge(0.05)), ("lasso", cm.Lasso(0.03))]
)
def test_a_given_strength_equals_glmnet(name, penalty, lbw):
    columns = cm.logistic(LBW, lbw).coefficients.index
    estimates = cm.logistic(LBW, lbw, penalty=penalty).coefficients["estimate"]
    assert_allclose(estimates.reindex(columns, fill_value=0), R[name], atol=1e-6)


@pytest.mark.parametrize(("name", "kind"), [("ridge", cm.Ridge), ("lasso", cm.Lasso)])
def test_the_chosen_strength_is_near_that_of_cv_glmnet(name, kind, lbw):
    chosen = [cm.logistic(LBW, lbw, penalty=kind(), seed=seed).strength for seed in range(12)]
    assert np.median(chosen) == pytest.approx(R[f"{name}_strength"], rel=0.35)  # the folds differ


def test_a_lasso_takes_more_columns_than_rows():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(60, 80))).add_prefix("x")
    data["y"] = (3 * data["x0"] + random.logistic(size=60) > 0).astype(int)
    model = cm.logistic("y ~ .", data, penalty=cm.Lasso(), seed=1)
    assert model.coefficients["estimate"].drop("Intercept").abs().idxmax() == "x0"


@pytest.mark.parametrize(("shrink", "factor"), [("heuristic", 0.706), ("bootstrap", 0.663)])
def test_shrinkage_scales_the_slopes_and_keeps_the_mean_risk(shrink, factor, lbw):
    plain = cm.logistic(LBW, lbw, select=cm.Backward(0.05))
    model = cm.logistic(LBW, lbw, select=cm.Backward(0.05), shrink=shrink, seed=1)
    assert model.shrinkage == pytest.approx(factor, abs=0.001 if shrink == "heuristic" else 0.02)
    slopes = [each.coefficients["estimate"][1:] for each in (model, plain)]
    assert_allclose(slopes[0], model.shrinkage * slopes[1])
    assert model.predict(lbw).mean() == pytest.approx(59 / 189)


def test_shrinking_noise_to_nothing_is_refused(lbw):
    with pytest.raises(cm.FitError, match="factor is 0"):
        cm.logistic("low ~ ftv", lbw, shrink="heuristic")


def test_separation_is_named_and_survives_selection():
    with pytest.raises(cm.SeparationError, match=r"All 2 patients with x = 1 had y = 1.*Firth"):
        cm.logistic("y ~ x", SEPARATED)
    with pytest.raises(cm.SeparationError):  # Wald's p of nearly 1 would have dropped it
        cm.logistic("y ~ x", pd.concat([SEPARATED] * 5), select=cm.Backward(0.05))
