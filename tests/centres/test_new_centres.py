"""What is said of a new centre, against a known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import clinmodels as cm


def patients(seed, centres, each, sd, mix=0.0):
    """The centres differ in their intercepts by `sd`, and in the mean of x by `mix`."""
    random = np.random.default_rng(seed)
    centre = np.arange(centres).repeat(each)
    x = random.normal(size=len(centre)) + random.normal(0, mix, centres)[centre]
    linear = 0.8 * x + random.normal(-1, sd, centres)[centre]
    return pd.DataFrame({"c": centre, "x": x, "y": random.logistic(size=len(x)) < linear})


def area(risks, events):
    return stats.mannwhitneyu(risks[events], risks[~events]).statistic / (
        events.sum() * (~events).sum()
    )


@pytest.mark.parametrize(("sd", "mix"), [(0.3, 1.2), (1.0, 0.0)])
def test_folds_of_one_centre_each_give_the_pooled_c(sd, mix):
    data = patients(1, 10, 400, sd, mix)
    model = cm.logistic("y ~ x", data, cluster="c")
    found = cm.validate(model, cm.KFold(10), seed=1).measures["corrected"]
    # Every fold's model ranks by x, so there is nothing to overfit.
    assert found["c_statistic"] == pytest.approx(area(data["x"], data["y"]), abs=0.004)
    assert abs(found["c_statistic"] - found["c_within"]) > 0.012


def test_folds_of_whole_centres_keep_ties_and_the_slope_of_a_right_model():
    slopes = []
    for seed in range(6):
        data = patients(seed, 12, 300, 0.8).assign(x=lambda d: d["x"] > 0)
        model = cm.logistic("y ~ x", data, cluster="c", intercepts="common")
        found = cm.validate(model, cm.KFold(10), seed=1).measures["corrected"]
        assert found["c_statistic"] == pytest.approx(area(data["x"] * 1, data["y"]))
        slopes.append(found["calibration_slope"])
    assert np.mean(slopes) == pytest.approx(0.98, abs=0.04)


def test_folds_of_whole_centres_find_nothing_in_a_tree_grown_on_noise():
    from sklearn.tree import DecisionTreeClassifier

    data = patients(1, 12, 200, 1.0).assign(z=np.random.default_rng(2).normal(size=2400))
    model = cm.classifier("y ~ z", data, DecisionTreeClassifier(), cluster="c", seed=1)
    found = cm.validate(model, cm.KFold(10), seed=1).measures["corrected"]
    assert found["c_statistic"] == pytest.approx(0.5, abs=0.03)


def test_a_split_by_centres_has_the_jackknife_interval():
    data = patients(2, 16, 150, 1.0)
    check = cm.validate(cm.logistic("y ~ x", data, cluster="c"), cm.Split(where="c >= 8"))
    test = data.query("c >= 8").assign(p=lambda d: check.model.predict(d, kind="average"))
    briers = np.array([np.mean((test["p"] - test["y"])[test["c"] != c] ** 2) for c in range(8, 16)])
    margin = stats.t.ppf(0.975, 7) * np.sqrt(7 / 8 * np.sum((briers - briers.mean()) ** 2))
    row = check.measures.loc["brier"]
    assert_allclose(row[["lower", "upper"]], row["corrected"] + np.array([-margin, margin]))
    assert "jackknife" in str(check)
    assert "from the same centres" in " ".join(str(check.evaluation).split())


def test_the_paired_test_does_not_take_a_centres_trait_for_many_patients():
    rejected = []
    for seed in range(12):
        data = patients(seed, 20, 200, 1.0)
        traits = np.random.default_rng(seed).normal(size=(20, 2))[data["c"]]
        data[["u", "v"]] = traits + 5 * data.groupby("c")[["y"]].transform("mean").to_numpy()
        a, b = (cm.logistic(f"y ~ {v}", data, cluster="c", intercepts="common") for v in "uv")
        found = cm.compare(a, b, cm.Split(0.5), seed=seed).c_difference
        rejected.append(found["p"].item() < 0.05)
    assert sum(rejected) <= 2


def test_leaving_out_centres_gives_no_pooled_interval_to_a_difference_within_them():
    data = patients(3, 6, 100, 0.5).assign(z=lambda d: np.sin(np.arange(len(d))))
    a, b = (cm.logistic(formula, data, cluster="c") for formula in ("y ~ z", "y ~ z + x"))
    result = cm.compare(a, b, cm.LeaveOneClusterOut())
    assert result.c_difference.loc["corrected"].isna().tolist() == [False, True, True, True]
    assert "Within a new centre" in str(result)


@pytest.mark.parametrize("intercepts", ["random", "fixed"])
@pytest.mark.parametrize("slope", [True, False])
def test_recalibrating_in_many_new_centres_keeps_a_right_model_right(intercepts, slope, tmp_path):
    model = cm.logistic("y ~ x", patients(4, 40, 300, 1.2), cluster="c", intercepts=intercepts)
    new = patients(5, 100, 200, 1.2).assign(c=lambda d: d["c"] + 1000)
    new.loc[:4, "c"] = None
    updated = cm.recalibrate(model, new, slope=slope)
    assert updated.coefficients.loc["x", "estimate"] == pytest.approx(0.8, abs=0.05)
    for kind in ("conditional", "marginal"):
        assert updated.predict(new, kind=kind).mean() == pytest.approx(new["y"].mean(), abs=0.01)
    updated.save(tmp_path / "model.json")
    assert_allclose(cm.load(tmp_path / "model.json").predict(new), updated.predict(new))


def test_recalibrating_keeps_known_centres_and_gives_one_new_centre_one_intercept():
    data = patients(6, 12, 100, 1.0)
    model = cm.logistic("y ~ x", data, cluster="c")
    same = cm.recalibrate(model, data.query("c < 3"), slope=False)
    assert_allclose(same.cluster_effects, model.cluster_effects)
    new = patients(7, 1, 500, 1.0).assign(c=99)
    updated = cm.recalibrate(model, new)
    assert updated.cluster_sd is None
    assert_allclose(updated.predict(new), cm.logistic("y ~ x", new).predict(new))


@pytest.mark.parametrize("imputer", [cm.Chained(5), cm.MultivariateNormal(5, steps=20)])
def test_a_trait_that_whole_centres_lack_keeps_its_effect(imputer):
    random = np.random.default_rng(1)
    centre, trait = np.arange(400).repeat(30), random.normal(size=400)
    x = random.normal(size=len(centre))
    linear = 0.7 * x + (0.6 * trait + random.normal(-1, 0.5, 400))[centre]
    data = pd.DataFrame({"c": centre, "x": x, "w": trait[centre]})
    data["y"] = random.logistic(size=len(x)) < linear
    gappy = data.assign(w=data["w"].where((centre >= 120) & (random.random(len(x)) > 0.2)))
    whole, imputed = (
        cm.logistic("y ~ x + w", table, cluster="c", impute=imputer, seed=1)
        for table in (data, gappy)
    )
    effects = [model.coefficients.loc["w", "estimate"] for model in (whole, imputed)]
    assert effects[1] == pytest.approx(effects[0], abs=0.05)
    assert imputed.cluster_sd == pytest.approx(whole.cluster_sd, abs=0.05)


def test_tiny_fixed_centres_are_not_judged_by_the_optimism_bootstrap():
    model = cm.logistic("y ~ x", patients(8, 40, 8, 1.0), cluster="c", intercepts="fixed")
    assert ".632+" in str(cm.validate(model, cm.Bootstrap(10, "row"), seed=1))
    assert ".632+" not in str(cm.validate(model, cm.Bootstrap(10, "cluster"), seed=1))


def test_centres_are_found_by_code_whichever_file_has_the_labels(tmp_path):
    bare = patients(9, 6, 60, 1.0).assign(c=lambda d: d["c"] + 1)

    def labelled(names):
        bare.to_stata(tmp_path / "d.dta", value_labels={"c": dict(enumerate(names, 1))})
        return cm.read(tmp_path / "d.dta")

    model = cm.logistic("y ~ x", bare, cluster="c")
    assert_allclose(model.predict(labelled("ABCDEF")), model.predict(bare))
    shifted = cm.logistic("y ~ x", labelled("345678"), cluster="c")
    assert_allclose(shifted.predict(bare), model.predict(bare), atol=1e-7)
    with pytest.raises(cm.Error, match="both the name"):
        cm.logistic("y ~ x", labelled("654321"), cluster="c").predict(bare)


def test_two_columns_of_centres_are_refused_and_not_taken_for_none():
    data = patients(10, 6, 60, 1.0)
    with pytest.raises(cm.Error, match="2 columns"):
        cm.logistic("y ~ x", data, cluster="c").predict(pd.concat([data, data["c"]], axis=1))
