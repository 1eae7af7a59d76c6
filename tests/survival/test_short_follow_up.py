"""Parts of the data that end before the horizon, and times that miss it by rounding."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import clinmodels as cm


@pytest.fixture(scope="module")
def data():
    """Only centre 0 follows its patients beyond time 2."""
    random = np.random.default_rng(1)
    centre, x = np.arange(4).repeat(200), random.normal(size=800)
    time, end = random.exponential(8 / np.exp(0.7 * x)), np.where(centre == 0, 10, 2)
    return pd.DataFrame({"c": centre, "x": x, "t": np.minimum(time, end), "d": time <= end})


def test_a_fold_that_cannot_reach_the_horizon_is_left_out_and_counted(data):
    model = cm.cox("Surv(t, d) ~ x", data, horizon=5, cluster="c")
    check = cm.validate(model, cm.LeaveOneClusterOut())
    assert check.resamples["status"].tolist() == ["too_short", "fitted", "fitted", "fitted"]
    assert np.isnan(check.measures.loc["calibration_intercept", "corrected"])
    assert "1 had no follow-up to the horizon" in str(check)


@pytest.mark.parametrize(("where", "part"), [("c == 0", "training"), ("c == 1", "test")])
def test_a_split_whose_part_ends_early_is_refused(data, where, part):
    with pytest.raises(cm.Error, match=f"{part} part, all follow-up ends before the horizon"):
        cm.validate(cm.cox("Surv(t, d) ~ x", data, horizon=5), cm.Split(where=where))


def test_the_unit_of_time_does_not_move_events_across_the_horizon(data):
    whole = data.assign(t=np.ceil(data["t"]))
    years = cm.cox("Surv(t, d) ~ x", whole, horizon=3)
    decades = cm.cox("Surv(t * 0.1, d) ~ x", whole, horizon=0.3)  # 3 * 0.1 is just over 0.3
    assert_allclose(decades.predict(whole), years.predict(whole))
    assert_allclose(decades.predict(whole, horizon=0.6), years.predict(whole, horizon=6))


def test_a_horizon_before_the_models_first_event(data):
    model = cm.cox("Surv(t, d) ~ x", data.query("t > 1"), horizon=2)
    updated = cm.recalibrate(model, data, horizon=0.5)
    assert_allclose(
        updated.predict(data), cm.cox("Surv(t, d) ~ x", data, horizon=0.5).predict(data)
    )
    with pytest.raises(cm.Error, match=r"no event by 0\.5"):
        cm.evaluate(model, data, horizon=0.5)


def test_few_events_by_the_horizon_earn_the_caution_on_small_centres(data):
    late = data.assign(c=np.arange(800) % 4, p=0.02)
    late["p"] *= np.exp(0.7 * late["x"]).clip(upper=20)
    result = cm.evaluate_risks(late, outcome="d", time="t", risk="p", horizon=0.2, cluster="c")
    assert result.by_cluster["events"].min() > 20
    assert "under 20 events" in " ".join(str(result).split())
