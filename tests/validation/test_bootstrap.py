import numpy as np
import pandas as pd
import pytest
from oracle import from_r

import clinmodels as cm

LBW = "low ~ age + lwt + race + smoke + ptl + ht + ui + visits"
MEASURES = ["somers_d", "r2_nagelkerke", "calibration_slope", "brier"]


@pytest.fixture(scope="module")
def thesis():
    model = cm.logistic(LBW, cm.example("lbw"), select=cm.Backward(0.05))
    return cm.validate(model, cm.Bootstrap(4000), seed=159, groups=5)


def test_the_published_apparent_values(thesis):
    steps = thesis.model.steps
    assert dict(zip(steps["term"], steps["p"].round(3), strict=True)) == {
        "visits": 0.667,
        "age": 0.457,
        "ptl": 0.140,
    }
    c = thesis.to_dict()["apparent_c"]
    assert (round(c["estimate"], 3), round(c["lower"], 2), round(c["upper"], 2)) == (
        0.735,
        0.66,
        0.81,
    )
    assert (thesis.hosmer_lemeshow["df"], round(thesis.hosmer_lemeshow["p"], 3)) == (3, 0.573)
    assert round(thesis.heuristic_shrinkage, 3) == 0.706


def test_the_published_long_run(thesis):
    """Each tolerance is about three Monte Carlo errors of the two runs together."""
    assert thesis.measures.loc["c_statistic", "optimism"] == pytest.approx(0.063, abs=0.003)
    assert thesis.bootstrap_shrinkage == pytest.approx(0.663, abs=0.012)
    tests = thesis.to_dict()["hosmer_lemeshow_resamples"]
    assert tests["significant"] / tests["tests"] == pytest.approx(0.185, abs=0.03)
    shares = {
        "ht": 72,
        "race": 64,
        "lwt": 66,
        "smoke": 60,
        "ui": 43,
        "visits": 17,
        "ptl": 47,
        "age": 14,
    }
    assert (100 * thesis.selection).to_dict() == pytest.approx(shares, abs=4)


@pytest.mark.parametrize(("method", "key"), [("optimism", "validate"), (".632", "validate_632")])
def test_corrected_measures_agree_with_rms(method, key):
    check = cm.validate(
        cm.logistic(LBW, cm.example("lbw")), cm.Bootstrap(4000, method=method), seed=1
    )
    ours, theirs = check.measures.loc[MEASURES, "corrected"], from_r("logistic")[key]
    assert (np.abs(ours - theirs) < [0.006, 0.006, 0.015, 0.001]).all()


@pytest.mark.parametrize(
    "scheme", [cm.Bootstrap(700), cm.KFold(5, 3), cm.Bootstrap(40, intervals="two-stage")]
)
def test_the_number_of_cores_changes_no_bit(scheme, thesis):
    one, three = (cm.validate(thesis.model, scheme, seed=4, n_jobs=n).resamples for n in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_a_drawn_seed_repeats_the_run(thesis):
    first = cm.validate(thesis.model, cm.Bootstrap(20))
    assert str(first.seed) in str(first)
    assert cm.validate(thesis.model, cm.Bootstrap(20), seed=first.seed).to_dict() == first.to_dict()


def test_three_events_finish_and_are_counted_by_reason():
    data = pd.DataFrame({"x": np.arange(30.0), "y": np.isin(np.arange(30), [9, 20, 27])})
    check = cm.validate(cm.logistic("y ~ x", data), cm.Bootstrap(2000), seed=1)
    counts, rows = check.to_dict()["resamples"], check.resamples
    assert counts["one_class"] / 2000 == pytest.approx(0.9**30, abs=0.015)
    assert counts["used"] + counts["one_class"] + counts["not_converged"] == 2000
    separated = rows[rows["status"] == "separated"]
    assert len(separated) == counts["separated"] > 0
    assert separated["c_statistic_test"].notna().all()
    assert separated["calibration_slope_test"].isna().all()


def test_a_category_that_a_resample_lacks_gets_no_effect():
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {"x": random.normal(size=60), "y": np.arange(60) % 2, "g": ["rare"] * 2 + ["common"] * 58}
    )
    rows = cm.validate(cm.logistic("y ~ x + g", data), cm.Bootstrap(2000), seed=1).resamples
    assert rows["aliased"].mean() == pytest.approx((58 / 60) ** 60, abs=0.025)
    assert rows.loc[rows["aliased"], "calibration_slope_test"].notna().all()


def test_the_corrected_curve_is_flatter_than_the_diagonal(thesis):
    curve = cm.validate(thesis.model, cm.Bootstrap(300), seed=1).calibration_curve
    inner = curve[curve["risk"].between(0.12, 0.6)]
    log_odds = np.log(inner / (1 - inner))
    assert np.polyfit(log_odds["risk"], log_odds["corrected"], 1)[0] == pytest.approx(
        0.663, abs=0.1
    )


def test_instability_is_the_sampling_error_of_each_risk():
    data = cm.example("titanic")
    model = cm.logistic("Survived ~ Sex", data)
    table = cm.validate(model, cm.Bootstrap(200), seed=1).instability
    for _, rows in data.groupby("Sex", observed=True):
        rate = rows["Survived"].mean()
        expected = np.sqrt(2 / np.pi * rate * (1 - rate) / len(rows))
        assert table.loc[rows.index, "mape"].to_numpy() == pytest.approx(expected, rel=0.15)


def test_in_a_large_study_two_stage_intervals_are_the_ordinary_ones():
    data = cm.example("titanic")
    model = cm.logistic("Survived ~ Sex + Fare", data)
    scheme = cm.Bootstrap(400, intervals="two-stage", inner=5)
    ours, plain = cm.validate(model, scheme, seed=1).measures, cm.evaluate(model, data).measures
    widths = [(table["upper"] - table["lower"])[ours.index] for table in (ours, plain)]
    assert (widths[0] / widths[1]).between(0.85, 1.3).all()
    assert ours["corrected"].between(ours["lower"], ours["upper"]).all()


def test_kept_predictions_and_replayed_ones_give_the_same_figures(monkeypatch):
    data = cm.example("titanic").head(300)
    model = cm.logistic("Survived ~ Age + Sex", data, impute=cm.Chained(2), seed=1)
    kept = cm.validate(model, cm.Bootstrap(230), seed=2)
    monkeypatch.setattr("clinmodels.validation.internal.replays._MOST_KEPT_CELLS", 0)
    replayed = cm.validate(model, cm.Bootstrap(230), seed=2)
    assert kept._replays.kept and not replayed._replays.kept
    assert kept.calibration_curve.equals(replayed.calibration_curve)
    assert kept.instability.equals(replayed.instability)
