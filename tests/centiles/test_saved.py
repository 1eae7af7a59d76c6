import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from centiles.truth import cohort, lungs, z_of

import clinmodels as cm

KEPT = Path(__file__).with_name("saved")  # never write these again: every release must open them


def test_a_loaded_reference_gives_the_same_scores(chart, surface, tmp_path):
    data = cohort(lungs, 200, 7)
    for reference in (chart, surface):
        reference.save(tmp_path / "saved.json")
        loaded = cm.load(tmp_path / "saved.json")
        pd.testing.assert_frame_equal(loaded.score(data), reference.score(data), check_exact=True)
        assert loaded.to_dict()["centiles"] == reference.to_dict()["centiles"]
    with pytest.raises(cm.OptionError, match="need the rows"):
        loaded.table(bands=True)


def test_no_patients_value_is_saved(children, chart, tmp_path):
    chart.save(tmp_path / "saved.json")
    text = (tmp_path / "saved.json").read_text() + json.dumps(chart.to_dict())
    assert not any(f"{y:.10f}"[:-1] in text for y in children["y"])
    ends = {children["age"].min(), children["age"].max()}
    assert {age for age in children["age"] if repr(age) in text} == ends


def test_the_fitted_file_of_format_1_opens():
    """It was fitted to a simulated cohort, on the rescaled scale, with boys 10% above girls."""
    data = cohort(lungs, 200, 7).assign(sex=["girl", "boy"] * 100)
    true = z_of(lungs(data["age"], data["height"]), data["y"])
    data["y"] *= [1, 1.1] * 100
    scores = cm.load(KEPT / "fitted-1.json").score(data)
    assert scores["z"].count() > 195
    assert (scores["z"] - true).abs().mean() < 0.06
    assert ((scores["abnormal"] == "low") == (scores["centile"] < 5)).all()


def test_the_published_file_of_format_1_opens():
    scores = cm.load(KEPT / "published-1.json").score(pd.DataFrame({"age": [0], "weight": [1.0]}))
    np.testing.assert_allclose(scores["z"], -5.8504, atol=1e-4)


def chart_of(file):
    return file["content"]["reference"]["measures"][0]["charts"][0]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda f: f.update(version=2), "newer clinmodels"),
        (lambda f: f.pop("format"), "not a model or reference"),
        (lambda f: chart_of(f).pop("curves"), "curves, field required"),
        (lambda f: chart_of(f).update(code="import os"), "damaged"),
        (lambda f: chart_of(f).update(group="other"), "damaged"),
        (lambda f: chart_of(f)["curves"]["knots"][0].pop(), "no longer give"),
        (lambda f: chart_of(f)["curves"]["coefficients"][1].insert(0, 1.0), "no longer give"),
        (lambda f: chart_of(f)["curves"]["coefficients"][2].reverse(), "no longer give"),
        (lambda f: chart_of(f)["curves"]["scales"][1].update(high=250.0), "no longer give"),
        (lambda f: f["content"]["reference"]["by"]["codes"].reverse(), "no longer give"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, edit, cause):
    file = json.loads((KEPT / "fitted-1.json").read_text())
    edit(file)
    (tmp_path / "edited.json").write_text(json.dumps(file))
    with pytest.raises(cm.DataError, match=cause):
        cm.load(tmp_path / "edited.json")


def test_a_file_cut_short_is_refused(tmp_path):
    (tmp_path / "cut.json").write_bytes((KEPT / "fitted-1.json").read_bytes()[:2000])
    with pytest.raises(cm.DataError, match="not JSON"):
        cm.load(tmp_path / "cut.json")
