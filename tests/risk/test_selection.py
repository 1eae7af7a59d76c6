import numpy as np
import pandas as pd
import pytest

import clinmodels as cm

LBW = "low ~ age + lwt + race + smoke + ptl + ht + ui + visits"


def test_kept_terms_stay(lbw):
    model = cm.logistic(LBW, lbw, select=cm.Backward(0.001, keep=["visits", "age"]))
    assert model.terms == ["age", "visits"]


def test_ready_made_dummies_move_as_their_factor_does(lbw):
    data = lbw.assign(black=lbw["race"] == "black", other=lbw["race"] == "other")
    rule = cm.Backward(0.01, together=[("black", "other")])
    dummies = cm.logistic(LBW.replace("race", "black + other"), data, select=rule).steps
    factor = cm.logistic(LBW, lbw, select=cm.Backward(0.01)).steps
    assert "black + other" in dummies["term"].tolist()
    assert dummies["p"].tolist() == pytest.approx(factor["p"].tolist())


def test_screening_uses_each_term_alone(lbw):
    steps = cm.logistic(LBW, lbw, select=cm.Backward(0.9, screen=0.08)).steps
    alone = {
        term: cm.logistic(f"low ~ {term}", lbw).anova(test="wald")["p"].item()
        for term in LBW[6:].split(" + ")
    }
    screened = steps.query("action == 'screen'").set_index("term")["p"].to_dict()
    assert screened == pytest.approx({term: p for term, p in alone.items() if p >= 0.08})


@pytest.mark.parametrize("rule", [cm.Backward(0.05), cm.Forward(0.9), cm.Backward(0.05, 0.01)])
def test_an_interaction_holds_its_main_effects(rule):
    random = np.random.default_rng(2)
    data = pd.DataFrame(random.normal(size=(400, 2)), columns=["a", "b"])
    data["y"] = 2 * data["a"] * data["b"] + random.logistic(size=400) > 0
    assert cm.logistic("y ~ a * b", data, select=rule).terms == ["a", "b", "a:b"]


def test_a_proxy_that_entered_first_leaves_again():
    random = np.random.default_rng(3)
    a, b, noise = random.normal(size=(3, 2000))
    data = pd.DataFrame({"a": a, "b": b, "proxy": a + b + 0.8 * noise})
    data["y"] = a + b + random.logistic(size=2000) > 0
    steps = cm.logistic("y ~ .", data, select=cm.Forward(0.01, 0.05)).steps
    assert steps.iloc[[0, -1], :2].to_numpy().tolist() == [["add", "proxy"], ["drop", "proxy"]]


def test_an_empty_model_predicts_the_event_rate(lbw):
    model = cm.logistic("low ~ ftv", lbw, select=cm.Backward(0.01))
    assert model.terms == []
    assert model.predict(lbw).tolist() == pytest.approx([59 / 189] * 189)
    measures = cm.validate(model, cm.Bootstrap(50), seed=1).measures["apparent"]
    assert measures["c_statistic"] == 0.5
    assert np.isnan(measures["calibration_slope"])


@pytest.mark.parametrize("rule", [cm.Backward(0.05), cm.Forward(0.05)])
def test_under_firth_a_separating_term_is_judged_by_the_penalised_likelihood(rule):
    data = pd.DataFrame({"coma": [1] * 6 + [0] * 200, "died": [1] * 6 + [0, 1] * 100})
    whole = cm.logistic("died ~ coma", data, penalty=cm.Firth()).coefficients.loc["coma"]
    assert abs(whole["z"]) < 1.96 and whole["p"] < 0.02  # Wald's test misses it
    assert cm.logistic("died ~ coma", data, penalty=cm.Firth(), select=rule).terms == ["coma"]
