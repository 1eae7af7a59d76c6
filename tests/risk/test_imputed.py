import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import clinmodels as cm

IMPUTERS = [cm.Chained(4, sweeps=3), cm.MultivariateNormal(4, steps=20)]


def cohort(log_odds, rows=12_000):
    random = np.random.default_rng(1)
    x, z = random.normal(size=(2, rows))
    data = pd.DataFrame({"x": x, "z": z, "y": log_odds(x, z) + random.logistic(size=rows) > 0})
    return data, data.assign(x=data["x"].mask(random.random(rows) < 0.4))


@pytest.mark.parametrize("imputer", IMPUTERS, ids=["chained", "normal"])
@pytest.mark.parametrize(
    ("formula", "log_odds"),
    [
        ("y ~ x + z", lambda x, z: x + z / 2),
        ("y ~ x * z", lambda x, z: x / 2 + z / 2 + 0.6 * x * z),
        ("y ~ x + I(x**2) + z", lambda x, z: x / 2 + 0.4 * x * x + z / 2 - 1),
        ("y ~ x + z + I(z**2)", lambda x, z: x + z * z - 1),
    ],
)
def test_imputation_keeps_the_shape_of_an_effect(formula, log_odds, imputer):
    """One imputation model for both outcomes loses 40% of these squares and products."""
    complete, gappy = cohort(log_odds)
    found = cm.logistic(formula, gappy, impute=imputer, seed=1).coefficients["estimate"]
    assert_allclose(found, cm.logistic(formula, complete).coefficients["estimate"], atol=0.1)


def test_pooling_is_rubins_rules_on_each_sets_own_fit():
    model = cm.logistic(
        "Survived ~ Age + Sex + C(Pclass)", cm.example("titanic"), impute=cm.Chained(6), seed=1
    )
    sets = [cm.example("titanic").assign(Age=age) for age in model._source.values["Age"]]
    fits = [cm.logistic(model.recipe.formula, data, ratio_intervals="wald") for data in sets]
    estimates = np.array([fit.coefficients["estimate"] for fit in fits])
    within, between = np.mean([fit.covariance for fit in fits], axis=0), 7 / 6 * np.cov(estimates.T)
    assert model.n == 891
    assert_allclose(model.coefficients["estimate"], estimates.mean(axis=0))
    assert_allclose(model.coefficients["se"] ** 2, np.diag(within + between))

    own = slice(3, 5)
    inverse, mean = np.linalg.inv(within[own, own]), estimates.mean(axis=0)[own]
    d1 = mean @ inverse @ mean / (1 + np.trace(between[own, own] @ inverse) / 2)
    assert model.anova(test="wald").loc["Pclass", "chi2"] == pytest.approx(d1)


def test_the_pooled_tests_of_a_null_term_hold_their_level():
    found = []
    for seed in range(60):
        random = np.random.default_rng(seed)
        data = pd.DataFrame({"x": random.normal(size=200), "y": random.random(200) < 0.4})
        data.loc[:99, "x"] = np.nan
        model = cm.logistic("y ~ x", data, impute=cm.MultivariateNormal(10, steps=10), seed=seed)
        found.append([model.anova(test=test)["p"].item() for test in ("wald", "lr")])
    for p in np.transpose(found):
        assert stats.kstest(p, "uniform").pvalue > 0.01


def test_new_data_with_gaps_are_judged_without_a_leak():
    complete, gappy = cohort(lambda x, z: 1.5 * x + z / 2)
    model = cm.logistic("y ~ x + z", complete)

    def c(data, **options):
        return cm.evaluate(model, data, **options).measures.loc["c_statistic", "estimate"]

    assert c(gappy, impute=IMPUTERS[0], seed=1) == pytest.approx(c(complete), abs=0.01)
    assert c(gappy, impute=IMPUTERS[0], seed=1, gaps="bedside") < c(gappy.fillna(0))
    assert model.predict(gappy).isna().equals(gappy["x"].isna())


def test_a_column_that_little_predicts_is_not_filled_by_five_donors():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.normal(size=1000), "z": random.normal(size=1000)})
    data.loc[:399, "x"] = np.nan
    means = [each["x"][:400].mean() for each in cm.impute(data, cm.Chained(100), seed=1).datasets]
    # A proper draw has the error of the observed mean, and that of 400 new values.
    assert np.std(means) == pytest.approx(np.sqrt(1 / 600 + 1 / 400), rel=0.35)


def test_a_column_that_a_centre_never_measured_is_named():
    data = cm.example("pancreatitis")
    data = data.assign(age=data["age"].mask(data["site"] == "3_UK"))
    model = cm.logistic(
        "outcome ~ age + rx", data, event="1_yes", cluster="site", impute=cm.Chained(2), seed=1
    )
    assert model.n == len(data)
    assert "No row where site is '3_UK' has age" in model.to_dict()["imputation_notes"][0]
