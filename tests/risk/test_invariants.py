from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logit

import clinmodels as cm
from clinmodels.resampling.drawing import Grouping, bootstrap

FORMULA = "y ~ a + b + group + a:b"
seeds = st.integers(0, 10**6)
recipes = st.sampled_from(
    [
        {},
        {"select": cm.Backward(0.2)},
        {"select": cm.Forward(0.2, 0.3, test="lr")},
        {"select": cm.Backward(criterion="bic")},
        {"penalty": cm.Firth(), "select": cm.Backward(0.2, test="lr")},
        {"penalty": cm.Ridge(0.05)},
        {"penalty": cm.Lasso(0.02)},
        {"shrink": "heuristic"},
    ]
)


def cohort(seed, rows=200):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    group = random.choice(["p", "q", "r"], rows)
    y = 1.2 * a + 0.3 * b + (group == "q") + random.logistic(size=rows) > 0.5
    return pd.DataFrame({"y": y.astype(int), "a": a, "b": b, "group": group})


@given(seeds, recipes)
def test_a_batch_of_counts_equals_fitting_the_resampled_rows_one_by_one(seed, recipe):
    data = cohort(seed)
    development = cm.logistic(FORMULA, data, **recipe)._source
    resamples = bootstrap(replace(development.whole, seed=seed), range(7), Grouping())
    batch = development.replay(resamples).predict().linear
    for member in (0, 3, 6):
        drawn = data.loc[data.index.repeat(resamples.train[member].astype(int))]
        alone = cm.logistic(FORMULA, drawn, **recipe)
        # Firth's steps converge only linearly, and a resample stops at a thousandth of an SE.
        tolerance = 3e-4 if recipe.get("penalty") == cm.Firth() else 2e-5
        assert_allclose(batch[member], logit(alone.predict(data)), atol=tolerance)


@given(seeds, recipes, st.sampled_from([1e-9, 0.01, -3.0, 1e9]))
def test_order_names_and_units_change_no_risk_or_measure(seed, recipe, unit):
    data = cohort(seed)
    other = data.sample(frac=1, random_state=seed).iloc[:, ::-1]
    other = other.assign(a=unit * other["a"]).rename(columns={"a": "dosis (µg)", "y": "muerte"})
    first = cm.logistic(FORMULA, data, **recipe)
    second = cm.logistic("muerte ~ group + b * `dosis (µg)`", other, **recipe)
    assert_allclose(second.predict(other).sort_index(), first.predict(data), atol=1e-7)
    measures = [
        cm.evaluate(*pair).measures["estimate"] for pair in ((first, data), (second, other))
    ]
    assert_allclose(*measures, atol=1e-5)


def test_the_data_are_never_changed_nor_followed():
    data = cohort(1)
    before = data.copy()
    model = cm.logistic(FORMULA, data)
    first = cm.validate(model, cm.Split(where="b > 0"), seed=1).measures
    pd.testing.assert_frame_equal(data, before)
    data.loc[:, ["a", "b"]] = 0.0
    table = model.coefficients
    table.iloc[:] = 0
    pd.testing.assert_frame_equal(
        cm.validate(model, cm.Split(where="b > 0"), seed=1).measures, first
    )
    assert model.coefficients["estimate"].all()


def test_predictions_keep_the_index_and_never_guess():
    data = cohort(2)
    model = cm.logistic(FORMULA, data)
    new = data[:3].set_axis(["x", "x", "z"]).assign(group=["p", None, "q"])
    risks = model.predict(new)
    assert risks.index.tolist() == ["x", "x", "z"]
    assert risks.isna().tolist() == [False, True, False]
    with pytest.raises(cm.DataError, match="'s'"):
        model.predict(new.assign(group="s"))
