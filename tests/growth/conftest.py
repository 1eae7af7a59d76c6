import numpy as np
import pandas as pd
import pytest

import clinmodels as cm


@pytest.fixture
def depression():
    """With the further columns of tests/reference/growth.R."""
    data = cm.example("depression")
    data["tau"] = (data["treatment"] == "TAU").astype(float)
    data["gappy"] = data["bdi.pre"].mask(data.index % 4 == 1)
    data["gappy_tau"] = data["tau"].mask(data.index % 7 == 0)
    return data


@pytest.fixture(scope="session")
def cohort():
    """Makes complete data: intercept 10 + 2x, slope 1 + 0.5x, and residual variance 1."""

    def make(subjects, waves=4, seed=0):
        random = np.random.default_rng(seed)
        x = random.normal(size=subjects)
        factors = random.multivariate_normal([10, 1], [[4, 0.3], [0.3, 0.5]], subjects)
        factors += np.outer(x, [2, 0.5])
        values = factors[:, :1] + factors[:, 1:] * np.arange(waves)
        values += random.normal(size=values.shape)
        return pd.DataFrame(values, columns=[f"y{w + 1}" for w in range(waves)]).assign(x=x)

    return make
