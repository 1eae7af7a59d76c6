import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from clinmodels.document.figures import new_figure
from clinmodels.measures.decisions import net_benefit
from clinmodels.measures.outcomes import Predictions, Weighting
from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.measures.survival_panels import draw_follow_up
from clinmodels.numerics.distributions import Z_95

seeds = st.integers(0, 10**6)


def outcome_of(cohort):
    return SurvivalOutcome(cohort.time, cohort.events, cohort.horizon)


def measure(outcome, linear, *counts):
    weightings = [Weighting(each) for each in counts or [np.ones((1, linear.shape[1]))]]
    return outcome.measure(Predictions(linear), weightings, np.ones(len(linear), bool))


def wald(estimate, se):
    return [estimate, estimate - Z_95 * se, estimate + Z_95 * se]


def simulated(random, rows, grain=1e-9):
    """A cohort, and the true log-log of its risks at time 1."""
    linear = random.normal(-0.7, 0.8, rows)
    event, loss = random.exponential(np.exp(-linear)), random.uniform(0, 3, rows)
    time = np.ceil(np.minimum(event, loss) / grain) * grain
    return SurvivalOutcome(time, 1.0 * (event < loss), 1.0), linear[None]


def test_batched_measures_equal_r(cohort):
    r, ones = cohort.r, np.ones_like(cohort.copies)
    plain, stacked = measure(outcome_of(cohort), cohort.linear, ones, cohort.copies)
    wanted = {
        "c_statistic": r["c"][0],
        "somers_d": 2 * r["c"][0] - 1,
        "calibration_slope": r["slope"][0],
        "calibration_intercept": r["intercept"],
        "brier": r["brier"],
        "r2_nagelkerke": r["r2"],
    }
    assert {name: value.item() for name, value in plain.items()} == pytest.approx(wanted, abs=1e-7)
    assert_allclose(stacked["c_statistic"], r["stacked"]["c"], 1e-9)
    assert_allclose(stacked["brier"], r["stacked"]["brier"], 1e-8)


@pytest.mark.parametrize("sets", [1, 3])
def test_assessment_equals_r(cohort, sets):
    r = cohort.r
    assessment = outcome_of(cohort).assess(Predictions(cohort.linear.repeat(sets, axis=0)))
    table, (observed, se) = assessment.measures, r["observed"]
    assert np.isfinite(table).all(axis=None)
    # Imputed sets pool C on the logit scale, which moves its limits a little.
    assert_allclose(table.loc["c_statistic"], wald(*r["c"]), 1e-7 if sets == 1 else 5e-3)
    assert_allclose(table.loc["uno_c"], wald(*r["uno"]), 1e-7)
    assert_allclose(table.loc["calibration_slope"], wald(*r["slope"]), 1e-7)
    assert_allclose(table.loc["joint_intercept"], wald(*r["joint_intercept"]), 1e-6)
    log_ratio = wald(np.log(observed / r["expected"]), se / observed)
    assert_allclose(table.loc["observed_expected"], np.exp(log_ratio), 1e-7)
    names = ["calibration_intercept", "brier", "scaled_brier", "r2_nagelkerke"]
    wanted = [r["intercept"], r["brier"], 1 - r["brier"] / r["null_brier"], r["r2"]]
    assert_allclose(table.loc[names, "estimate"], wanted, 1e-6)
    # The curve is read at each risk, and a few of pbc's have rounded to 1.
    assert_allclose(table.loc["ici":"emax", "estimate"], r["distances"], atol=2e-6)

    for name in ("rate", "lower", "upper"):
        assert_allclose(assessment.groups(3)[name], r["groups"][name], 1e-8)
    curves = assessment.follow_up(3)
    before = curves[curves.time <= cohort.horizon / 2].groupby("group").last()
    after = curves[curves.time >= cohort.horizon / 2].groupby("group").first()
    assert_allclose(before["rate"], r["early"]["rate"], 1e-8)
    assert_allclose(after["at_risk"], r["early"]["at_risk"])
    treat_all = net_benefit(assessment, np.array([0.2]))["treat_all"]
    assert_allclose(treat_all, observed - (1 - observed) / 4)


@given(seeds, st.integers(2, 60), st.sampled_from([1e-9, 0.5]), st.sampled_from([0, 9]))
def test_c_counts_the_pairs(seed, rows, grain, digits):
    random = np.random.default_rng(seed)
    outcome, _ = simulated(random, rows, grain)
    linear, counts = random.normal(size=(3, rows)).round(digits), random.poisson(1.0, (3, rows))
    time, events = outcome.time, outcome.events > 0
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~events)
    pairs = counts[:, :, None] * counts[:, None] * (outlasts & events[:, None])
    right = (1 + np.sign(linear[:, :, None] - linear[:, None])) / 2
    with np.errstate(invalid="ignore"):
        wanted = (pairs * right).sum(axis=(1, 2)) / pairs.sum(axis=(1, 2))
    assert_allclose(measure(outcome, linear, counts)[0]["c_statistic"], wanted)


@given(seeds, st.integers(3, 80), st.sampled_from([1e-9, 0.25]))
def test_counts_are_stacked_rows_in_any_order_and_unit(seed, rows, grain):
    random = np.random.default_rng(seed)
    outcome, linear = simulated(random, rows, grain)
    counts = random.multinomial(rows, np.full(rows, 1 / rows))
    copies = random.permutation(np.repeat(np.arange(rows), counts))
    stacked = outcome.take(copies)
    in_days = SurvivalOutcome(stacked.time * 256, stacked.events, 256)
    (ours,), (theirs,) = measure(outcome, linear, counts[None]), measure(in_days, linear[:, copies])
    assert_allclose(list(ours.values()), list(theirs.values()), 1e-5, 1e-6)


@given(seeds, st.integers(1, 14), st.sampled_from([1e-9, 0.5]), st.sampled_from([0, 1, 8]))
def test_tiny_samples_give_nan_and_never_raise(seed, rows, grain, spread):
    random = np.random.default_rng(seed)
    outcome, linear = simulated(random, rows, grain)
    linear = linear * spread
    (batched,) = measure(outcome, linear)
    assessment = outcome.assess(Predictions(linear))
    estimates = assessment.measures["estimate"][list(batched)]
    assert_allclose(estimates, np.ravel(list(batched.values())), 1e-5, 1e-6)
    assert assessment.groups(10)["n"].sum() == rows
    assert assessment.follow_up(3).query("time == 0")["at_risk"].sum() == rows


def test_what_is_undefined_is_nan():
    outcome = SurvivalOutcome(np.arange(1.0, 9), np.array([1, 0, 1, 1, 0, 0, 1, 0.0]), 6)
    linear = np.tile([0.5, 0, -1, 0.2, -0.3, -2, -0.5, -1], (3, 1))
    no_events, short = 1 - outcome.events, 1.0 * (outcome.time <= 5)
    counts = np.array([no_events, short, np.zeros(8)])
    (found,) = measure(outcome, linear, counts)
    known = [{name for name in found if np.isfinite(found[name][place])} for place in range(3)]
    by_order = {"c_statistic", "somers_d", "calibration_slope", "r2_nagelkerke"}
    assert known == [{"brier"}, by_order, set()]
    assert outcome.informative(counts).tolist() == [False, True, False]


def test_a_diverged_fit_keeps_only_the_measures_of_its_risks():
    outcome, linear = simulated(np.random.default_rng(1), 50)
    weighting = [Weighting(np.ones((1, 50)))]
    (found,) = outcome.measure(Predictions(1e5 * linear), weighting, np.array([False]))
    known = [name for name, value in found.items() if np.isfinite(value)]
    assert known == ["c_statistic", "somers_d", "brier"]
    assert found["c_statistic"] == measure(outcome, linear)[0]["c_statistic"]


def test_without_censoring_the_brier_score_is_the_binary_one():
    outcome = SurvivalOutcome(np.array([1, 2, 5, 5, 5.0]), np.array([1, 1, 1, 0, 0.0]), 5)
    risks = np.array([[0.9, 0.4, 0.6, 0.2, 0.5]])
    (found,) = measure(outcome, np.log(-np.log(1 - risks)))
    assert_allclose(found["brier"], np.mean((risks - outcome.events) ** 2))


def test_true_risks_are_calibrated_and_a_shift_is_found():
    outcome, linear = simulated(np.random.default_rng(3), 40_000)
    (found,) = measure(outcome, linear + np.array([[0], [0.5], [-30]]))
    assert_allclose(found["calibration_intercept"], [0, -0.5, 30], atol=0.03)
    assert_allclose(found["calibration_slope"], 1, atol=0.03)
    assert outcome.assess(Predictions(linear)).measures.loc["ici", "estimate"] < 0.01


def test_the_area_at_the_horizon_is_that_of_the_uncensored_times():
    random = np.random.default_rng(6)
    linear = random.normal(-0.7, 0.8, 40_000)
    event, loss = random.exponential(np.exp(-linear)), random.uniform(0, 2, 40_000)
    outcome = SurvivalOutcome(np.minimum(event, loss), 1.0 * (event < loss), 1.0)
    cases, controls = linear[event <= 1], linear[event > 1]
    truth = np.sort(controls).searchsorted(cases).mean() / len(controls)
    assert outcome.assess(Predictions(linear[None])).roc_area == pytest.approx(truth, abs=0.005)


def test_standard_errors_match_the_jackknife():
    outcome, linear = simulated(np.random.default_rng(4), 900)
    table = outcome.assess(Predictions(linear)).measures
    (left_out,) = measure(outcome, linear.repeat(900, axis=0), 1 - np.eye(900))
    for name in ("c_statistic", "calibration_intercept", "brier", "r2_nagelkerke"):
        se = (table.loc[name, "upper"] - table.loc[name, "estimate"]) / Z_95
        assert se == pytest.approx(left_out[name].std() * np.sqrt(899), rel=0.02), name


def test_a_few_distinct_risks_keep_their_own_rates():
    time, events = np.array([1, 2, 3, 3, 1, 1, 2, 3.0]), np.array([0, 1, 0, 0, 1, 1, 1, 0.0])
    risks = np.repeat([[1 / 3, 3 / 4]], 4, axis=1)
    assessment = SurvivalOutcome(time, events, 3).assess(Predictions(np.log(-np.log(1 - risks))))
    assert_allclose(assessment.curve["observed"], [1 / 3, 3 / 4])
    assert assessment.measures.loc["ici", "estimate"] == pytest.approx(0, abs=1e-12)


def test_the_panel_prints_the_numbers_at_risk():
    outcome, linear = simulated(np.random.default_rng(5), 300)
    with new_figure(5, 4) as figure:
        axes = figure.subplots()
        draw_follow_up(axes, outcome.assess(Predictions(linear)).follow_up(2), 1.0, "Years")
    high = linear[0] > np.median(linear)
    wanted = [str((outcome.time[high] >= tick).sum()) for tick in axes.get_xticks()]
    assert [text.get_text() for text in axes.texts][-len(wanted) - 1 :] == ["Highest", *wanted]
