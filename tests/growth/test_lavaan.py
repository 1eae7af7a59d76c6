"""Equality with lavaan and mitml."""

import numpy as np
import pandas as pd
import pytest
from oracle import from_r

import clinmodels as cm
from clinmodels.growth.curve import Curve
from clinmodels.growth.fitting import fit_completed, pose
from clinmodels.growth.layouts import Layout, read_panel
from clinmodels.growth.result import LatentGrowth

WAVES = ["bdi.pre", "bdi.2m", "bdi.4m", "bdi.6m", "bdi.8m"]
ALL = {"waves": WAVES, "times": [0, 2, 4, 6, 8]}
LATER = {"waves": WAVES[1:], "times": [2, 4, 6, 8]}
MODELS = {
    "linear": ALL,
    "quadratic": ALL | {"quadratic": True},
    "equal": ALL | {"equal_variances": True},
    "follow_up": LATER,
    "covariates": LATER | {"covariates": ["tau", "bdi.pre"]},
    "missing_covariates": LATER | {"covariates": ["gappy_tau", "gappy"]},
    "quadratic_covariate": ALL
    | {"covariates": ["gappy_tau"], "quadratic": True, "equal_variances": True},
    "listwise": LATER | {"covariates": ["tau", "gappy"], "missing": "listwise"},
}


@pytest.mark.parametrize("name", MODELS)
def test_estimates_errors_and_fit_equal_lavaans(depression, name):
    growth, expected = cm.latent_growth(depression, **MODELS[name]), from_r("growth")[name]
    for column in ("estimate", "se"):
        assert growth.parameters[column].to_dict() == pytest.approx(expected[column], abs=1e-4)
    assert growth.fit.to_dict() == pytest.approx(expected["fit"], abs=1e-5)
    assert growth.improper != expected["proper"]


def test_pooling_equals_mitmls_on_the_same_completed_sets(depression):
    expected = from_r("growth")["imputed"]
    panel = read_panel(depression, Layout(**ALL))
    sets = np.tile(panel.outcomes.T, (3, 1, 1))  # R lists the cells column by column
    sets[:, np.isnan(panel.outcomes.T)] = expected["cells"]
    growth = LatentGrowth(fit_completed(pose(panel, Curve()), sets.mT), "")
    for column in ("estimate", "se"):
        assert growth.parameters[column].to_dict() == pytest.approx(expected[column], abs=1e-4)
    fit = growth.fit
    assert (fit["chi2"] / fit["df"], fit["df"], fit["p"]) == pytest.approx(
        (expected["f"], expected["df"], expected["p"]), abs=1e-5
    )
    assert fit[["log_likelihood", "aic", "bic"]].isna().all()


def test_a_category_with_gaps_is_its_dummy_with_gaps(depression):
    depression["arm"] = depression["treatment"].mask(depression["gappy_tau"].isna())
    growth = cm.latent_growth(depression, **LATER, covariates=["arm", "gappy"])
    expected = from_r("growth")["missing_covariates"]["estimate"]["slope~gappy_tau"]
    assert growth.parameters.loc["slope~arm[TAU]", "estimate"] == pytest.approx(expected, abs=1e-5)


def test_a_covariate_may_be_a_term_of_a_formula(depression):
    growth = cm.latent_growth(
        depression, **LATER, covariates=['C(treatment, ref="TAU")', "I(bdi.pre / 10)"]
    )
    found, expected = growth.parameters["estimate"], from_r("growth")["covariates"]["estimate"]
    assert found["slope~treatment[BtheB]"] == pytest.approx(-expected["slope~tau"], abs=1e-5)
    assert found.iloc[4] == pytest.approx(10 * expected["intercept~bdi.pre"], abs=1e-4)


def test_the_fitted_means_lie_on_lavaans_line(depression):
    means, expected = cm.latent_growth(depression, **ALL).means, from_r("growth")["linear"]
    line = expected["estimate"]["intercept"] + expected["estimate"]["slope"] * means["time"]
    pd.testing.assert_series_equal(means["fitted"], line, check_names=False, atol=1e-5)
    margin = (means["upper"] - means["fitted"])["bdi.pre"]
    assert margin == pytest.approx(1.959964 * expected["se"]["intercept"], abs=1e-4)
    assert means["n"].tolist() == [100, 97, 73, 58, 52]
