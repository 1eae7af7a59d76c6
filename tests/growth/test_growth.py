import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import clinmodels as cm

Y = ["y1", "y2", "y3", "y4"]
LONG = {"outcome": "y", "subject": "id", "time": "visit"}


def with_gaps(data, share=0.2, seed=1):
    return data.mask(np.random.default_rng(seed).random(data.shape) < share)


def lengthen(data, times=(0, 1, 2, 3)):
    long = data.rename_axis("id").reset_index().melt(["id", "x"], Y, "visit", "y")
    return long.assign(visit=long["visit"].map(dict(zip(Y, times, strict=True))))


@given(st.integers(0, 10_000), st.integers(3, 7))
def test_the_log_likelihood_is_the_sum_of_each_subjects_density(cohort, seed, count):
    data = with_gaps(cohort(80, count, seed).drop(columns="x"), 0.15, seed)
    growth = cm.latent_growth(data, list(data))
    found = growth.parameters["estimate"].to_numpy()
    loadings = np.column_stack([np.ones(count), np.arange(count)])
    mean = loadings @ found[:2]
    covariance = loadings @ found[[[2, 4], [4, 3]]] @ loadings.T + np.diag(found[5:])
    total = 0.0
    for row in data.dropna(how="all").to_numpy():
        seen = ~np.isnan(row)
        total += stats.multivariate_normal.logpdf(row[seen], mean[seen], covariance[seen][:, seen])
    assert growth.fit["log_likelihood"] == pytest.approx(total)


@given(st.integers(-9, 9), st.integers(-4, 4), st.integers(-6, 6))
def test_units_and_origins_change_nothing(cohort, outcome_power, time_power, covariate_power):
    data = with_gaps(cohort(150))
    unit, tick, x_unit = 10.0**outcome_power, 10.0**time_power, 10.0**covariate_power
    plain = cm.latent_growth(data, Y, covariates="x")
    moved = ((data + 1e4) * unit).assign(x=(data["x"] + 500) * x_unit)
    other = cm.latent_growth(moved, Y, (2020 + np.arange(4)) * tick, ["x"])
    for name, factor in {"slope~x": unit / tick / x_unit, "var(slope)": (unit / tick) ** 2}.items():
        found, expected = (g.parameters.loc[name, ["estimate", "se"]] for g in (other, plain))
        np.testing.assert_allclose(found / factor, expected, rtol=1e-6)
    np.testing.assert_allclose(other.means["fitted"] / unit - 1e4, plain.means["fitted"], 1e-7)
    assert other.fit["chi2"] == pytest.approx(plain.fit["chi2"], abs=1e-6)


@pytest.mark.parametrize("missing", ["fiml", "listwise", cm.Chained(3), cm.MultivariateNormal(3)])
def test_long_shuffled_data_give_the_wide_result_and_stay_unchanged(cohort, missing):
    wide = with_gaps(cohort(120))
    long = lengthen(wide, (0, 1, 3, 6)).sample(frac=1, random_state=1)
    long = long[long["y"].notna() | (long["visit"] == 0)]
    long.loc[long["visit"] > 0, "x"] = np.nan  # stated only at baseline
    before = long.copy()
    options = {"covariates": ["x"], "missing": missing, "seed": 4}
    found = cm.latent_growth(long, **LONG, **options)
    expected = cm.latent_growth(wide, Y[::-1], [6, 3, 1, 0], **options)
    np.testing.assert_allclose(found.parameters, expected.parameters, rtol=1e-6, atol=1e-12)
    assert found.parameters.index[-1] == "var(y[6])"
    pd.testing.assert_frame_equal(long, before)


def test_named_visits_need_their_order(cohort):
    wide, names = cohort(60), ["start", "early", "late", "end"]
    long = lengthen(wide, names)
    with pytest.raises(cm.DataError, match="holds names"):
        cm.latent_growth(long, **LONG)
    found = cm.latent_growth(long, names, [0, 1, 3, 6], **LONG)
    np.testing.assert_allclose(found.parameters, cm.latent_growth(wide, Y, [0, 1, 3, 6]).parameters)


def test_waves_choose_among_the_times_of_long_data(cohort):
    wide = cohort(60)
    found = cm.latent_growth(lengthen(wide), [0, 2, 3], **LONG)
    expected = cm.latent_growth(wide, ["y1", "y3", "y4"], [0, 2, 3])
    np.testing.assert_allclose(found.parameters, expected.parameters)


@pytest.mark.parametrize("missing", ["fiml", cm.Chained(5), cm.MultivariateNormal(5)])
def test_dropout_at_random_biases_only_listwise_deletion(cohort, missing):
    data = cohort(3000)
    leaves, refuses = np.random.default_rng(1).random((2, 3000)) < 0.7
    data.loc[leaves & (data["y2"] > 11), ["y3", "y4"]] = np.nan
    data.loc[refuses & (data["y1"] < 9), "x"] = np.nan
    truth = pd.Series({"intercept": 10, "slope": 1, "slope~x": 0.5, "var(slope)": 0.5})

    def errors(missing):
        found = cm.latent_growth(data, Y, covariates=["x"], missing=missing, seed=1).parameters
        return ((found["estimate"] - truth) / found["se"]).abs()

    assert errors(missing).max() < 3.5
    assert errors("listwise").max() > 5


@pytest.mark.parametrize("imputer", [cm.Chained(5), cm.MultivariateNormal(5)])
def test_imputation_keeps_the_effects_of_products_and_squares(cohort, imputer):
    random = np.random.default_rng(2)
    data = cohort(1500).assign(a=random.integers(0, 2, 1500), b=random.integers(0, 2, 1500))
    data[Y] += np.outer(2 * data["a"] * data["b"] + 0.5 * data["x"] ** 2, np.arange(4))
    data.loc[random.random(1500) < 0.5, Y[1:]] = np.nan
    data["x"] = with_gaps(data["x"], 0.1)
    covariates = ["a * b", "x", "I(x**2)"]
    growth = cm.latent_growth(data, Y, covariates=covariates, missing=imputer, seed=1)
    found = growth.parameters.loc[["slope~a:b", "slope~I(x**2)"], "estimate"]
    np.testing.assert_allclose(found, [2, 0.5], rtol=0.2)  # without them in the imputer, half
    data.loc[:99, "a"] = np.nan
    with pytest.raises(cm.FitError, match=r"Imputing 'a' would shrink .* a:b"):
        cm.latent_growth(data, Y, covariates=covariates, missing=imputer)


@pytest.fixture
def steep(cohort):
    """Waves that nearly determine each other, and a slope that rises by 3.5 with x."""
    data = cohort(600)
    data[Y] += np.outer(3 * (data["x"] + np.random.default_rng(3).normal(size=600)), np.arange(4))
    data.loc[::2, Y[1:]] = np.nan
    return data


def test_pure_dropout_needs_no_more_sweeps(steep):
    growth = cm.latent_growth(steep, Y, covariates="x", missing=cm.Chained(3), seed=1)
    assert growth.parameters.loc["slope~x", "estimate"] == pytest.approx(3.5, abs=0.5)
    assert "(10 sweeps" in growth.to_dict()["missing"]


def test_chained_equations_follow_dropouts_beyond_the_values_observed(cohort):
    data = cohort(4000)
    data.loc[data["y2"] > data["y2"].median(), ["y3", "y4"]] = np.nan
    growth = cm.latent_growth(data, Y, covariates="x", missing=cm.Chained(10), seed=1)
    found = growth.parameters.loc[["slope", "slope~x", "var(slope)"]]
    assert ((found["estimate"] - [1, 0.5, 0.5]).abs() < 3.5 * found["se"]).all()
    assert found.loc["var(slope)", "estimate"] == pytest.approx(0.5, rel=0.12)
    with pytest.raises(cm.OptionError, match="Leave out donors="):
        cm.latent_growth(data, Y, missing=cm.Chained(donors=10))
    data.loc[data["y4"].dropna().index[4:], "y4"] = np.nan
    with pytest.raises(cm.FitError, match="'y4' has no more values than"):
        cm.latent_growth(data, Y, covariates="x", missing=cm.Chained())


def test_chains_run_until_closely_correlated_waves_have_converged(steep):
    steep.loc[steep.index % 4 == 1, "x"] = np.nan  # the first sweep fills it without their slopes
    fits = (
        cm.latent_growth(steep, Y, covariates="x", missing=missing, seed=1)
        for missing in ("fiml", cm.Chained(5))
    )
    fiml, chained = (fit.parameters.loc["var(slope)", "estimate"] for fit in fits)
    assert chained == pytest.approx(fiml, rel=0.12)  # ten sweeps give a third more
    steep[Y] += np.outer(100 * np.random.default_rng(4).normal(size=600), np.arange(4))
    with pytest.raises(cm.FitError, match="too closely correlated"):
        cm.latent_growth(steep, Y, covariates="x", missing=cm.Chained(3))


def test_a_poor_fit_and_subjects_with_no_wave_are_named(cohort):
    data = cohort(300)
    assert not re.search("poorly|Never measured", str(cm.latent_growth(data, Y, covariates="x")))
    data[Y[1]] += 3
    data.loc[:6, Y] = np.nan
    text = str(cm.latent_growth(data, Y, covariates="x"))
    assert "fits poorly" in text
    assert re.search("Never measured +7 of them", text)


def test_imputing_complete_data_changes_nothing(cohort):
    data = cohort(100)
    imputed, plain = (cm.latent_growth(data, Y, missing=m) for m in (cm.Chained(3), "fiml"))
    np.testing.assert_allclose(imputed.parameters.drop(columns="df"), plain.parameters, atol=1e-9)
    np.testing.assert_allclose(imputed.fit[:"srmr"], plain.fit[:"srmr"], atol=1e-8)


def test_two_waves_never_observed_together(cohort):
    data = cohort(2000)
    data.loc[::2, "y1"], data.loc[1::2, "y4"] = np.nan, np.nan
    growth = cm.latent_growth(data, Y)
    assert growth.fit["df"] == 4  # one covariance fewer than the usual 5
    assert growth.to_dict()["not_identified"] == [["y1", "y4"]]
    assert "y1 and y4 are never observed together" in str(growth)
    slope = growth.parameters.loc["slope"]
    assert slope["lower"] < 1 < slope["upper"]
    with pytest.raises(cm.FitError, match=r"y1 and y4 are never .* would invent it"):
        cm.latent_growth(data, Y, missing=cm.Chained())
    with pytest.raises(cm.DataError, match="is complete"):
        cm.latent_growth(data, Y, missing="listwise")
    with pytest.raises(cm.FitError, match=r"do not identify .*var\(slope\).* y1 and y4") as refusal:
        cm.latent_growth(data, ["y1", "y2", "y4"])
    assert "identify intercept" not in str(refusal.value)


def test_an_arm_that_ends_early_costs_a_degree_of_freedom(cohort):
    data = cohort(300).assign(arm=np.arange(300) % 2)
    whole = cm.latent_growth(data, Y, covariates=["arm"])
    data.loc[data["arm"] == 1, "y4"] = np.nan
    growth = cm.latent_growth(data, Y, covariates=["arm"])
    assert (whole.fit["df"], growth.fit["df"]) == (7, 6)
    data.loc[data["arm"] == 1, ["y2", "y3"]] = np.nan
    with pytest.raises(cm.FitError, match=r"do not identify .*slope~arm"):
        cm.latent_growth(data, Y, covariates=["arm"])


def test_too_few_subjects_for_the_saturated_model_give_estimates_and_no_test(cohort):
    data = cohort(9, 10)
    growth = cm.latent_growth(data, list(data)[:-1], equal_variances=True)
    slopes = np.polyfit(np.arange(10), data.drop(columns="x").T, 1)[0]
    assert growth.parameters.loc["slope", "estimate"] == pytest.approx(slopes.mean())
    assert growth.fit[["chi2", "rmsea", "cfi", "srmr"]].isna().all()
    assert "no test of fit" in str(growth)


def test_too_few_complete_subjects_are_not_blamed_on_a_covariate(cohort):
    data = cohort(50).assign(z=np.arange(50.0) ** 2)
    data.loc[3:, "y4"] = np.nan
    with pytest.raises(cm.FitError, match="Only 3 subjects can be used"):
        cm.latent_growth(data, Y, covariates=["x", "z"], missing="listwise")


def test_an_impossible_correlation_is_improper():
    loadings = np.column_stack([np.ones(4), np.arange(4)])
    covariance = loadings @ [[1, 0.4], [0.4, 0.1]] @ loadings.T + 2 * np.eye(4)
    values = np.random.default_rng(1).multivariate_normal(np.zeros(4), covariance, 20_000)
    growth = cm.latent_growth(pd.DataFrame(values), [0, 1, 2, 3])
    assert growth.improper
    assert "not positive definite" in growth.to_dict()["notes"][0]


def test_subjects_with_no_value_are_counted_out(cohort):
    data = cohort(50)
    data.loc[:2, Y] = np.nan
    assert "3 of 50 left out" in str(cm.latent_growth(data, Y))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"waves": None}, "Name the column of each wave"),
        ({"waves": Y[:2]}, "takes 3 to 40 waves, not 2"),
        ({"waves": [*Y, "y1"]}, "'y1' is named twice"),
        ({"waves": [*Y, "y55"]}, "'y55' is not in"),
        ({"waves": [*Y, "flat"]}, "Wave 'flat' is 3 in every subject"),
        ({"waves": [*Y, "empty"]}, "Wave 'empty' has no values"),
        ({"waves": [*Y, "arm"]}, "should hold numbers"),
        ({"waves": Y[:3], "quadratic": True}, "at least 4 waves"),
        ({"waves": [*Y, "copy"]}, "'copy' follows exactly from 'y4'"),
        ({"covariates": ["copy"]}, "'y4' follows exactly from 'copy'"),
        ({"times": [0, 1, 2]}, "each of the 4 waves"),
        ({"times": [0, 1, 1, 2]}, "a different number"),
        ({"times": 4}, "must be a list"),
        ({"covariates": ["y1"]}, "part of the repeated measures"),
        ({"covariates": ["flat"]}, "Covariate 'flat' is 3"),
        ({"covariates": ["empty"]}, "'empty' has no values"),
        ({"covariates": ["x", "I(2 * x)"]}, "follows from the other covariates"),
        ({"covariates": ["log(x)"]}, "cannot be computed"),
        ({"missing": "mean"}, "must be 'fiml', 'listwise' or an imputer"),
        ({"outcome": "y1"}, "need all of outcome=, subject= and time="),
    ],
)
def test_a_mistake_is_named(cohort, options, message):
    data = cohort(40).assign(flat=3.0, empty=np.nan, arm=["a", "b"] * 20, copy=lambda d: d["y4"])
    with pytest.raises(cm.Error, match=re.escape(message)):
        cm.latent_growth(data, **{"waves": Y} | options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: pd.concat([d, d[5:6]]), "Subject '5' has a second measurement at visit 0"),
        (lambda d: d.assign(x=d["x"] + d["visit"]), "'x' changes within subject"),
        (
            lambda d: d.assign(id=d["id"].mask(d.index == 7)),
            "'id' is empty in the row with index 7",
        ),
        (lambda d: d.assign(visit=d["visit"] + d["id"] / 100), "160 different times"),
    ],
)
def test_a_mistake_in_long_data_is_named(cohort, change, message):
    with pytest.raises(cm.DataError, match=message):
        cm.latent_growth(change(lengthen(cohort(40))), covariates=["x"], **LONG)


def test_the_figure_has_a_panel_for_each_group_with_its_fitted_line(depression):
    waves = ["bdi.2m", "bdi.4m", "bdi.6m", "bdi.8m"]
    growth = cm.latent_growth(depression, waves, covariates=["treatment"])
    found = growth.parameters["estimate"]
    panels = growth.plot().axes
    assert [axes.get_title("left") for axes in panels] == [
        "treatment: BtheB (n = 52)",
        "treatment: TAU (n = 48)",
    ]
    times, line = panels[1].lines[-2].get_data()
    slope = found["slope"] + found["slope~treatment[TAU]"]
    np.testing.assert_allclose(
        line, found["intercept"] + found["intercept~treatment[TAU]"] + slope * times
    )
    with pytest.raises(cm.OptionError, match="must be 'treatment'"):
        growth.plot(by="drug")


def test_the_command_equals_the_function(command, depression, tmp_path):
    waves = ["bdi.pre", "bdi.2m", "bdi.4m", "bdi.6m"]
    arguments = ["growth", "example:depression", "--waves", ",".join(waves), "--times", "-1,2,4,6"]
    imputing = ["--impute", "chained", "--imputations", 3, "--auxiliary", "drug", "--seed", 2]
    found = command(*arguments, *imputing, "--json", "--report", "growth.html").json
    imputer = cm.Chained(3, auxiliary=["drug"])
    expected = cm.latent_growth(depression, waves, [-1, 2, 4, 6], missing=imputer, seed=2)
    assert found == json.loads(json.dumps(expected.to_dict()))
    assert "<img" in (tmp_path / "growth.html").read_text(encoding="utf-8")
    assert "give --impute too" in command(*arguments, "--imputations", 3).refusal
    assert "Give one" in command(*arguments, *imputing, "--missing", "fiml").refusal
    assert "is for --impute normal" in command(*arguments, *imputing, "--steps", 5).refusal
    assert "--waves" in command("growth", "example:depression").refusal
