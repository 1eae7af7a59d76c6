import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import clinmodels as cm

KEPT = Path(__file__).with_name("saved")
COX = "Surv(rfstime / 365.25, status) ~ rcs(age, 3) + log(nodes) + C(grade)"
USE = "use ~ age + urban + livch"
MODELS = {
    "logistic": (
        "lbw",
        lambda d: cm.logistic("low ~ rcs(lwt, 3) + race * smoke + I(age >= 25)", d),
    ),
    "recipe": (
        "titanic",
        lambda d: cm.logistic(
            "Survived ~ Age + Sex + Parch",
            d,
            select=cm.Backward(0.05, keep=["Age"]),
            penalty=cm.Firth(),
            shrink="heuristic",
            impute=cm.Chained(2, auxiliary=["Fare"]),
            seed=1,
        ),
    ),
    "random": ("contraception", lambda d: cm.logistic(USE, d, cluster="district")),
    "fixed": (
        "contraception",
        lambda d: cm.logistic(USE, d, cluster="district", intercepts="fixed"),
    ),
    "cox": ("gbsg", lambda d: cm.cox(COX, d, horizon=5)),
    "published": (
        "lbw",
        lambda d: cm.published(
            "low ~ age + race",
            {"Intercept": 0.3, "age": -0.05, "race[black]": 1, "race[other]": 0.5},
        ),
    ),
    "empty": ("lbw", lambda d: cm.logistic("low ~ 1", d)),
}


@cache
def made(name):
    source, make = MODELS[name]
    data = cm.example(source)
    return make(data), data


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_whole(name, tmp_path):
    model, data = made(name)
    model.save(tmp_path / "model.json")
    loaded = cm.load(tmp_path / "model.json")
    for kind in ("conditional", "average", "marginal") if model.recipe.cluster else (None,):
        pd.testing.assert_series_equal(
            loaded.predict(data, kind=kind), model.predict(data, kind=kind)
        )
    pd.testing.assert_frame_equal(loaded.coefficients, model.coefficients)
    assert (loaded.recipe, loaded.n, loaded.cluster_sd) == (model.recipe, model.n, model.cluster_sd)
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()


@pytest.mark.parametrize("name", MODELS)
def test_the_files_of_every_released_format_open(name):
    """Never rewrite these files: add a folder for each new format."""
    model, data = made(name)
    folders = sorted(KEPT.iterdir())
    assert folders
    for folder in folders:
        # Imputations may be drawn otherwise in a later release.
        assert_allclose(
            cm.load(folder / f"{name}.json").predict(data),
            model.predict(data),
            atol=0.05 if name == "recipe" else 1e-6,
        )


def test_a_cox_model_keeps_no_event_times(tmp_path):
    model, data = made("cox")
    model.save(tmp_path / "cox.json", horizons=[1, 2])
    assert json.loads((tmp_path / "cox.json").read_text())["content"]["hazard"]["times"] == [
        1,
        2,
        5,
    ]
    loaded = cm.load(tmp_path / "cox.json")
    assert_allclose(loaded.predict(data, horizon=2), model.predict(data, horizon=2))
    with pytest.raises(cm.OptionError, match="only at 1, 2 and 5"):
        loaded.predict(data, horizon=3)


def test_a_file_does_not_grow_with_the_rows(tmp_path):
    for times in (1, 50):
        cm.logistic("low ~ age + race", pd.concat([cm.example("lbw")] * times)).save(
            tmp_path / f"{times}.json"
        )
    assert (tmp_path / "50.json").stat().st_size < (tmp_path / "1.json").stat().st_size + 200


def leaves(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key)
            yield from leaves(node[key], (*path, key))


junk = st.sampled_from(
    [None, 0, -1, 0.37, 1e300, "", "x", "exp", "column", [], {}, [1.5], True, "__import__('os')"]
)


@settings(max_examples=300)
@given(st.sampled_from(list(MODELS)), st.integers(0, 10**6), junk)
def test_an_edited_file_is_refused_or_gives_the_same_risks(tmp_path, name, place, value):
    original = KEPT / "format-1" / f"{name}.json"
    node = content = json.loads(original.read_text())
    paths = list(leaves(content))
    *parents, last = paths[place % len(paths)]
    for key in parents:
        node = node[key]
    node[last] = value
    (tmp_path / "edited.json").write_text(json.dumps(content))
    data = made(name)[1][:120]
    try:
        risks = cm.load(tmp_path / "edited.json").predict(data)
    except cm.Error:
        return
    assert_allclose(risks, cm.load(original).predict(data), atol=1e-7)


def test_a_newer_or_cut_file_gets_a_clear_message(tmp_path):
    text = (KEPT / "format-1" / "cox.json").read_text()
    for changed, message in (
        (text.replace('"version": 1', '"version": 9'), "Upgrade"),
        (text[:500], "damaged"),
    ):
        (tmp_path / "model.json").write_text(changed)
        with pytest.raises(cm.DataError, match=message):
            cm.load(tmp_path / "model.json")
