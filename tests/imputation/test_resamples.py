"""A resample's imputations come from its own rows alone."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import clinmodels as cm
from clinmodels.missing.completing import complete
from clinmodels.missing.survey import survey

pytestmark = pytest.mark.parametrize(
    "imputer",
    [
        cm.Chained(20, sweeps=4),
        cm.Chained(20, sweeps=4, donors=0),
        cm.MultivariateNormal(20, steps=12),
    ],
    ids=["matching", "regression", "mvn"],
)


def completed(imputer, data, counts):
    found = survey(data, list(data))
    return complete(imputer, found.variables, found.values, counts, np.random.default_rng(1))


@pytest.mark.parametrize("centres", [1, 15])
def test_rows_outside_a_resample_influence_nothing(imputer, centres):
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(150, 3)), columns=["x", "z", "y"])
    data["kind"] = random.choice(["a", "b", "c"], 150)
    data = data.mask(random.random(data.shape) < [0.2, 0.2, 0, 0.2])
    data["centre"] = pd.Categorical(np.arange(150) % centres)
    counts = np.append(random.integers(1, 3, 100), np.zeros(50))[None]
    changed = data.copy()
    changed.loc[100:, ["x", "y"]] += 50
    first, second = completed(imputer, data, counts), completed(imputer, changed, counts)
    for name in ("x", "z", "kind"):
        assert np.isfinite(second[name]).all()
        assert first[name][..., :100] == approx(second[name][..., :100], abs=1e-6)


def test_each_member_follows_its_own_counts(imputer):
    """The first half of the rows has slope 1, and the second half slope -1."""
    random = np.random.default_rng(1)
    z = random.normal(size=600)
    x = z * np.repeat([1, -1], 300) + 0.3 * random.normal(size=600)
    gaps = random.random(600) < 0.3
    counts = np.repeat([[1.0, 0], [0, 1], [3, 1]], 300, axis=1)
    filled = completed(imputer, pd.DataFrame({"z": z, "x": np.where(gaps, np.nan, x)}), counts)["x"]
    slopes = filled.mean(axis=1)[:, gaps] @ z[gaps] / (z[gaps] @ z[gaps])
    assert slopes == approx([1, -1, 0.5], abs=0.15)


def test_a_member_that_never_saw_a_column_or_a_level_is_still_completed(imputer):
    data = pd.DataFrame(
        {
            "z": np.arange(12.0),
            "x": [np.nan] * 6 + [1, 2, 3, 4, 5, 6],
            "kind": ["a", "b", "a", "b", None, None, "c", "c", "a", "b", "a", None],
        }
    )
    filled = completed(imputer, data, np.repeat([[1.0, 0]], 6, axis=1))
    assert np.ptp(filled["x"][..., :6]) == 0
    assert set(filled["kind"][0, :, 4:6].ravel()) == set(filled["kind"][0, 0, :2])


@pytest.mark.parametrize("seed", range(4))
def test_members_with_too_few_values_for_a_regression_are_still_completed(imputer, seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(30, 7))).add_prefix("x")
    data = data.mask(random.random(data.shape) < 0.6)
    filled = completed(imputer, data, random.poisson(0.5, (3, 30)) * 1.0)
    assert all(np.isfinite(column).all() for column in filled.values())
