"""The order of rows and columns, their names and their units change no deterministic result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

import clinmodels as cm

NAMES = {"x": "dosis (µg)", "z": "Intercept.2", "y": "muerte", "t": "class", "g": "性别"}
NAMES |= {"site": "a b", "w0": "visit 9", "w1": "visit 10", "w2": "a"}


def cohort(seed, rows=240):
    random = np.random.default_rng(seed)
    x, z, level, slope = random.normal(size=(4, rows))
    site = np.arange(rows) % 8
    waves = {f"w{k}": 30 + x + 2 * level + k * slope + random.normal(size=rows) for k in range(3)}
    data = pd.DataFrame({"x": 50 + 10 * x, "z": z, **waves}).assign(
        y=(random.random(rows) < expit(x + site / 3 - 1)).astype(int),
        t=np.ceil(10 * random.exponential(np.exp(-x / 2))),
        g=random.choice(["p", "q"], rows),
        site=site,
    )
    return data.assign(**{n: data[n].mask(random.random(rows) < 0.15) for n in ("z", "w2")})


def formula(text, names):
    return text.format(**{key: f"`{name}`" for key, name in names.items()})


def describe(data, n):
    table = cm.describe(data, n["y"], seed=1).comparisons
    return table.loc[[n[key] for key in ("x", "z", "g", "t")]].select_dtypes("number")


def missingness(data, n):
    return cm.missingness(data).little


def cox(data, n):
    model = cm.cox(formula("Surv({t}, {y}) ~ rcs({x}, 3) + {z} * {g}", n), data)
    measures = cm.evaluate(model, data).measures["estimate"]
    return [*model.predict(data).sort_index(), *model.proportional_hazards["p"], *measures]


def centres(data, n):
    found = []
    for kind in ("random", "fixed"):
        model = cm.logistic(formula("{y} ~ {x} + {g}", n), data, cluster=n["site"], intercepts=kind)
        found += [*model.predict(data).sort_index(), *model.coefficients["p"][1:]]
    return found


def growth(data, n):
    waves = [n["w0"], n["w1"], n["w2"]]
    fit = cm.latent_growth(data, waves, [0, 1, 2], [n["x"], n["g"]])
    return [fit.fit["chi2"], *(fit.parameters["estimate"] / fit.parameters["se"])]


def centiles(data, n):
    chart = cm.centiles(formula("{w0} ~ {x}", n), data, by=n["g"], edf=(1, 3, 2))
    return chart.score(data)["z"].sort_index()


@pytest.mark.parametrize("job", [describe, missingness, cox, centres, growth, centiles])
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6), unit=st.sampled_from([1e-6, 0.3, 1e6]))
def test_arrangement_changes_nothing(job, seed, unit):
    data = cohort(seed)
    other = data.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    other[["x", "w0", "w1", "w2"]] *= unit
    other["z"] /= unit
    first, second = job(data, {key: key for key in NAMES}), job(other.rename(columns=NAMES), NAMES)
    assert np.isfinite(np.asarray(first, float)).mean() > 0.5
    assert_allclose(second, first, rtol=1e-4, atol=1e-5)
