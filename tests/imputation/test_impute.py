import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import from_r
from pandas.testing import assert_frame_equal
from pytest import approx

import clinmodels as cm

AIR = cm.example("airquality")
QUICK = [cm.Chained(3, sweeps=3), cm.MultivariateNormal(3, steps=8)]
either = pytest.mark.parametrize("imputer", QUICK, ids=["chained", "normal"])


def mixed(rows, seed, share=0.2):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            0: random.normal(size=rows),
            "a b": random.choice(["x", "y", "z"], rows),
            "grade": pd.Categorical(random.choice(["I", "II"], rows), ["II", "I", "0"], True),
            "flag": pd.array(random.random(rows) < 0.3, "boolean"),
            "count": pd.array(random.poisson(3, rows), "Int64"),
            "constant": 1.5,
        },
        index=random.integers(5, size=rows),
    )
    gaps = random.random(table.shape) < share
    gaps[0] = False
    return table.mask(gaps)


def cells(imputed, data, name):
    return np.array([table[name][data[name].isna()] for table in imputed.datasets])


@either
@settings(max_examples=12)
@given(rows=st.integers(2, 40), seed=st.integers(0, 999), share=st.floats(0, 0.8))
def test_observed_cells_stay_and_every_gap_is_filled(imputer, rows, seed, share):
    data = mixed(rows, seed, share)
    for table in cm.impute(data, imputer, seed=seed).datasets:
        assert table.notna().all(axis=None)
        assert_frame_equal(table.mask(data.isna()).astype(data.dtypes), data)
    assert_frame_equal(data, mixed(rows, seed, share))


@either
def test_labels_and_types_are_kept(imputer):
    data = mixed(60, 1).drop(columns="count")
    for table in cm.impute(data, imputer, seed=1).datasets:
        assert table.dtypes.equals(data.dtypes)
        assert set(table["a b"]) == {"x", "y", "z"}
        assert set(table["grade"]) == {"I", "II"}


def test_matching_yields_only_observed_values():
    data = pd.DataFrame({"x": [10, 20, 30, np.nan]})
    assert set(cells(cm.impute(data, cm.Chained(40), seed=1), data, "x").ravel()) == {10, 20, 30}


@either
def test_units_change_nothing(imputer):
    changed = AIR.assign(Ozone=AIR["Ozone"] * 1e-9, Temp=AIR["Temp"] * 1e7 + 1e9)
    first, second = (cells(cm.impute(d, imputer, seed=3), d, "Ozone") for d in (AIR, changed))
    assert second * 1e9 == approx(first, rel=1e-6)


@either
def test_the_seed_alone_decides(imputer):
    data = pd.concat([AIR] * 250, ignore_index=True)
    drawn = cm.impute(data, imputer, n_jobs=1)
    assert_frame_equal(
        drawn.stacked(), cm.impute(data, imputer, seed=drawn.seed, n_jobs=2).stacked()
    )
    assert len(np.unique(cells(drawn, data, "Ozone"), axis=0)) == imputer.m


def test_imputed_values_agree_with_mice_in_mean_and_spread():
    names = ["age", "bili", "albumin", "chol", "copper", "hepato", "stage"]
    data = cm.example("pbc")[names].astype({"hepato": "category", "stage": "category"})
    imputed = cm.impute(data, cm.Chained(100, sweeps=5), seed=1)
    for name, expected in from_r("imputation")["imputed_means"].items():
        means = cells(imputed, data, name).astype(float).mean(axis=1)
        # Three standard errors of the difference between two runs of 100 imputations.
        assert means.mean() == approx(expected["mean"], abs=0.42 * expected["sd"])
        assert means.std(ddof=1) == approx(expected["sd"], rel=0.3)


@pytest.mark.parametrize(
    "imputer", [cm.MultivariateNormal(4000, steps=12), cm.Chained(4000, sweeps=1, donors=0)]
)
def test_normal_draws_follow_the_exact_predictive_distribution(imputer):
    """With one incomplete column, that is a t distribution about the least-squares line."""
    x = np.append(np.arange(14.0), 20)
    y = np.append(x[:14] + np.random.default_rng(1).normal(size=14), np.nan)
    data = pd.DataFrame({"x": x, "y": y})
    drawn = cm.impute(data, imputer, seed=1)._draws["y"].cells
    line, (squares,), *_ = np.polyfit(x[:14], y[:14], 1, full=True)
    variance = squares / (12 - 2) * (1 + 1 / 14 + 13.5**2 / (14 * x[:14].var()))
    assert drawn.mean() == approx(np.polyval(line, 20), abs=0.05)
    assert drawn.var() == approx(variance, rel=0.08)


@either
def test_a_separated_category_follows_its_predictor(imputer):
    x = np.linspace(-1, 1, 200)
    truth = np.where(x > 0, "high", "low")
    data = pd.DataFrame({"x": x, "level": pd.Series(truth).mask(np.arange(200) % 4 == 0)})
    assert (cells(cm.impute(data, imputer, seed=1), data, "level") == truth[::4]).mean() > 0.85


def test_groups_with_tied_predictions_draw_on_all_their_donors():
    data = pd.DataFrame({"group": ["a", "b"] * 200, "x": np.arange(400.0)})
    data.loc[200:, "x"] = np.nan
    assert len(set(cells(cm.impute(data, QUICK[0], seed=1), data, "x")[0])) > 60


@pytest.mark.parametrize("imputer", [cm.Chained(10), cm.MultivariateNormal(10, steps=30)])
def test_many_centres_keep_their_differences(imputer):
    random = np.random.default_rng(1)
    centre, effects = np.repeat(np.arange(30), 30), random.normal(0, 2, 30)
    data = pd.DataFrame({"centre": centre.astype(str), "z": random.normal(size=900)})
    data["centre"] = "site " + data["centre"]
    truth = effects[centre] + data["z"]
    data["x"] = (truth + random.normal(size=900)).mask((random.random(900) < 0.3) | (centre == 0))
    imputed = cm.impute(data, imputer, seed=1)
    errors = cells(imputed, data, "x").mean(axis=0) - truth[data["x"].isna()]
    assert errors[30:].std() < 0.6
    assert "No row where centre is 'site 0' has x" in " ".join(str(imputed).split())


def test_every_column_that_keeps_gaps_is_named():
    notes = [None, *(f"note {row}" for row in range(152))]
    when = pd.Series(pd.date_range("2020-01-01", periods=153)).mask(AIR["Ozone"].isna())
    data = AIR.assign(note=notes, when=when, empty=np.nan)
    imputed = cm.impute(data, QUICK[0], exclude="Solar.R", seed=1)
    left = imputed.datasets[0].isna().sum()
    expected = {"Solar.R": 7, "note": 1, "when": 37, "empty": 153}
    assert imputed.to_dict()["still_missing"] == left[left > 0].to_dict() == expected
    assert all(f"Column {name!r}" in str(imputed) for name in expected)


def test_chains_that_have_not_settled_are_reported():
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(400, 1)) + 0.01 * random.normal(size=(400, 2)))
    data.iloc[100:] = np.nan
    assert "may not have settled" in " ".join(str(cm.impute(data, seed=1)).split())
    assert cm.impute(AIR, seed=1).diagnostics["r_hat"].max() < 1.1


@pytest.mark.parametrize("kind", ["distributions", "trace", "autocorrelation"])
def test_a_figure_has_a_panel_for_each_imputed_column(kind):
    figure = cm.impute(AIR, QUICK[0], seed=1).plot(kind)
    assert {axes.get_title() or axes.get_title("left") for axes in figure.axes} == {
        "Ozone",
        "Solar.R",
    }


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cm.Chained(1), "at least 2"),
        (lambda: cm.impute(AIR, "mice"), "cm.Chained"),
        (lambda: cm.impute(AIR.fillna(8.9e307)), "code for a missing value"),
        (lambda: cm.impute(AIR, cm.Chained(auxiliary="Tmp")), "Did you mean 'Temp'"),
        (lambda: cm.impute(AIR, columns="Wind", exclude="Wind"), "both"),
        (lambda: cm.impute(AIR.assign(x=np.nan), columns=["x", "Wind"]), "no observed value"),
    ],
)
def test_mistakes_are_refused(call, cause):
    with pytest.raises(cm.Error, match=cause):
        call()


def test_the_verb_writes_the_data_sets_that_python_gives(command):
    arguments = ["impute", "example:airquality", "-m", 3, "--seed", 5]
    assert command(*arguments, "--out", "long.csv", "--original", "--json").json["m"] == 3
    expected = cm.impute(AIR, cm.Chained(3), seed=5).stacked(original=True)
    assert_frame_equal(pd.read_csv("long.csv"), expected, check_dtype=False)
    assert list(expected["_imputation"].unique()) == [0, 1, 2, 3]
    assert "--steps" in command(*arguments, "--steps", 5).refusal


@pytest.mark.parametrize("tally", [(40, 20), (30, 20, 10)])
def test_the_share_of_a_level_varies_as_its_posterior_does(tally):
    seen = np.repeat(["a", "b", "c"][: len(tally)], tally)
    data = pd.DataFrame({"level": [*seen, *[None] * 600]})
    shares = (cells(cm.impute(data, cm.Chained(400, sweeps=2), seed=1), data, "level") == "b").mean(
        1
    )
    assert shares.mean() == approx(1 / 3, abs=0.012)
    assert shares.std() == approx(np.sqrt(2 / 9 * (1 / 60 + 1 / 600)), rel=0.12)


def test_near_copies_that_are_missing_together_still_follow_the_other_columns():
    """Each copy predicts the other almost exactly, so a chain stays wherever it starts."""
    random = np.random.default_rng(1)
    z = random.normal(size=1000)
    kilos = np.where(np.arange(1000) < 400, np.nan, z + 0.5 * random.normal(size=1000))
    data = pd.DataFrame({"z": z, "kilos": kilos, "pounds": (kilos * 2.2046).round(2)})
    filled = cells(cm.impute(data, cm.Chained(5), seed=1), data, "kilos").mean(axis=0)
    assert np.polyfit(z[:400], filled, 1)[0] == approx(1, abs=0.1)


def test_a_few_short_chains_seldom_raise_a_false_alarm():
    data = mixed(200, 1)
    texts = [str(cm.impute(data, cm.Chained(3), seed=seed)) for seed in range(12)]
    assert sum("R-hat is high" in text for text in texts) <= 1


def test_what_the_data_cannot_tell_is_said():
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(40, 4)), columns=["a", "b", "c", "d"])
    data.loc[:19, "a"] = data.loc[20:, "b"] = data.loc[:17, "c"] = data.loc[22:, "c"] = np.nan
    notes = " ".join(cm.impute(data, QUICK[0], seed=1).to_dict()["notes"])
    assert "No row has both a and b" in notes
    assert "no more observed values of c than" in notes


def test_condensed_rows_leave_the_exact_posterior():
    """Of two columns that are missing together, it rests on the complete rows alone."""
    random = np.random.default_rng(1)
    x = np.append(random.normal(size=16), random.normal(0.5, 1, 12))
    y = x[:, None] + random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 2]], 28)
    y[16:] = np.nan
    data = pd.DataFrame({"x": x, "a": y[:, 0], "b": y[:, 1]})
    imputed = cm.impute(data, cm.MultivariateNormal(4000, steps=20), seed=1)
    draws = imputed._draws
    means = np.array([draws[name].cells.mean(axis=1) for name in "ab"])
    design, at = np.vander(x[:16], 2), np.array([x[16:].mean(), 1])
    slopes = np.linalg.lstsq(design, y[:16])[0]
    residuals = y[:16] - design @ slopes
    expected = residuals.T @ residuals / (14 - 3)  # the mean of an inverse Wishart
    share = 1 / 12 + at @ np.linalg.solve(design.T @ design, at)
    assert means.mean(axis=1) == approx(at @ slopes, abs=0.03)
    assert np.cov(means) == approx(share * expected, rel=0.1)
    # The traces of the steps before come from the condensed rows.
    assert draws["b"].means[:, -2].var() == approx(share * expected[1, 1], rel=0.1)
    assert draws["b"].spreads[:, -2].mean() == approx(draws["b"].spreads[:, -1].mean(), 0.02)


@pytest.mark.parametrize("rows", [400, 4000], ids=["shared until the last sweep", "always shared"])
def test_chains_that_share_their_information_vary_as_the_posterior_does(rows):
    """The predictors say nothing, so a level's share has about a Dirichlet's variance."""
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(2 * rows, 6))).add_prefix("x")
    data["x0"] = data["x0"].mask(random.random(2 * rows) < 0.2)
    data["ward"] = pd.Series(list("ABCDEFGHIJ") * (rows // 10))
    drawn = cm.impute(data, cm.Chained(40, sweeps=3), seed=1)._draws["ward"].cells
    shares = (drawn[:, :, None] == np.unique(drawn)).mean(axis=1)
    assert shares.var(axis=0, ddof=1).mean() == approx(0.1 * 0.9 * 2 / rows, rel=0.2)
