import numpy as np
import pandas as pd
import pytest
from centiles.truth import z_of
from oracle import from_r
from scipy import special, stats

import clinmodels as cm
from clinmodels.reference.diagnostics import moment_deviates

R = from_r("centiles_gamlss")
NOMINAL = np.array([3, 10, 25, 50, 75, 90, 97]) / 100
STUDIES = pytest.mark.parametrize("measure", ["bmi", "head"])


@pytest.fixture(scope="module")
def few():
    return cm.example("dutch_bmi").iloc[::10]


def deviances(lms, y):
    power, median, spread = parameters = lms.to_numpy().T
    slope = (y / median) ** power / (y * spread)
    return -2 * (stats.norm.logpdf(z_of(parameters, y)) + np.log(slope))


@STUDIES
def test_the_default_predicts_held_out_boys_as_well(measure):
    data = cm.example(f"dutch_{measure}")
    test = np.arange(1, len(data) + 1) % 4 == 0
    reference = cm.centiles(f"{measure} ~ age", data[~test])
    ours = deviances(reference.lms(data[test]), data[measure][test].to_numpy())
    excess = ours - R[f"dutch_{measure}"]["held_out"]
    covered = ~np.isnan(excess)  # the oldest boy may be among those held out
    assert covered.sum() >= len(excess) - 1
    assert excess[covered].sum() <= 2 * excess[covered].std() * np.sqrt(covered.sum())


@STUDIES
def test_the_default_centiles_hold_their_shares_as_well(measure):
    data = cm.example(f"dutch_{measure}")
    reference = cm.centiles(f"{measure} ~ age", data)
    z = reference.score(data)["z"]
    for key, rows in [("below", z), ("below_in_infancy", z[data["age"] < 1])]:
        ours = (rows.to_numpy()[:, None] < special.ndtri(NOMINAL)).mean(axis=0)
        allowed = np.abs(R[f"dutch_{measure}"][key] - NOMINAL)
        allowed += np.sqrt(NOMINAL * (1 - NOMINAL) / len(rows))
        assert (np.abs(ours - NOMINAL) <= allowed).all()
    assert "tails are heavier than LMS can model" in " ".join(reference.to_dict()["notes"])


def test_straight_lines_are_the_same_model(few):
    reference, theirs = cm.centiles("bmi ~ age", few, edf=(2, 2, 2)), R["lines"]
    assert reference.deviance == pytest.approx(theirs["deviance"], abs=2e-3)
    assert reference.deviance == pytest.approx(deviances(reference.lms(few), few["bmi"]).sum())
    found = reference.lms(pd.DataFrame({"age": theirs["age"]}))
    # gamlss divides by the share of the normal that is not cut off, which is nearly 1.
    np.testing.assert_allclose(found["L"], theirs["L"], atol=0.01)
    np.testing.assert_allclose(found[["M", "S"]].T, [theirs["M"], theirs["S"]], rtol=1e-3)


def test_set_degrees_of_freedom_give_the_same_curves(few):
    reference, theirs = cm.centiles("bmi ~ age", few, edf=(3, 8, 4), scale=0.5), R["curves"]
    np.testing.assert_allclose(
        reference.fits[["edf_L", "edf_M", "edf_S"]].iloc[0], [3, 8, 4], atol=0.02
    )
    # gamlss has a knot at every age, where we have 24 intervals.
    assert reference.deviance == pytest.approx(theirs["deviance"], abs=0.5)
    found = reference.lms(pd.DataFrame({"age": theirs["age"]}))
    np.testing.assert_allclose(found["L"], theirs["L"], atol=0.05)
    np.testing.assert_allclose(found["M"], theirs["M"], rtol=2e-3)
    np.testing.assert_allclose(found["S"], theirs["S"], rtol=2e-3)


def test_the_normal_model_is_the_same(few):
    reference = cm.centiles("bmi ~ age", few, edf=(1, 2, 2), model="normal")
    assert reference.deviance == pytest.approx(R["normal_deviance"], abs=1e-5)


def test_the_deviates_of_the_q_tests_are_the_same(few):
    logs = np.log(few["bmi"])
    z, band = (logs - logs.mean()) / logs.std(), np.searchsorted(R["q"]["cuts"], few["age"])
    for each, theirs in enumerate(R["q"]["z"]):
        rows = z[band == each].to_numpy()
        # gamlss divides the variance by n. Its chi-squared has n - 1 df, which is our divisor.
        narrowed = rows.mean() + (rows - rows.mean()) * np.sqrt(1 - 1 / len(rows))
        np.testing.assert_allclose(moment_deviates(narrowed), theirs, atol=1e-6)
