import numpy as np
import pandas as pd
import pytest
from centiles.truth import height_at, z_of
from hypothesis import given
from hypothesis import strategies as st

import clinmodels as cm
from clinmodels.reference.distribution import BoxCox, CdcTails, WhoTails


@given(st.floats(-3, 3), st.floats(0.01, 0.1), st.floats(-3.2, 3.2))
def test_a_score_undoes_a_centile(power, spread, z):
    lms = [np.array([each]) for each in (power, 20.0, spread)]
    for rule in (BoxCox(*lms), WhoTails(*lms), CdcTails(*lms, np.array([3.0]))):
        assert rule.z(rule.value(z)) == pytest.approx(z, abs=1e-8)


def test_scores_follow_the_formula_and_flag_each_row_alone(chart):
    lms = chart.lms(pd.DataFrame({"age": [10]})).iloc[0]
    patients = pd.DataFrame(
        {
            "age": [10, 10, 10, 10, 10, 25, np.nan, 10],
            "y": [lms["M"], 45, 15, np.nan, 0, 60, 30, 3000],
        },
        index=list("abcdefgg"),
    )
    scores = chart.score(patients)
    assert scores.index.equals(patients.index)
    np.testing.assert_allclose(scores["z"][:3], z_of(lms, patients["y"][:3]), atol=1e-12)
    assert list(scores.iloc[0, :3]) == pytest.approx([0, 50, 100])
    assert scores["z"][3:7].isna().all()
    flags = ["missing", "not positive", "outside range", "missing", "implausible"]
    assert list(scores["flag"]) == ["", "", "", *flags]
    assert list(scores["abnormal"]) == ["no", "high", "low", "", "", "", "", "high"]


def test_a_very_short_patient_gets_the_score_for_age_alone(surface):
    patients = pd.DataFrame({"age": 15, "height": height_at(15, np.array([0, -6])), "y": 3.0})
    scores = surface.score(patients)
    assert list(scores["flag"]) == ["", "outside range"]
    assert list(scores["z"].isna()) == [False, True]
    assert scores["z_age_only"][0] == scores["z_age_only"][1] < 0


def test_a_table_holds_the_values_that_score_as_its_centiles(chart, surface):
    for reference, at in [(chart, {"age": [1, 7.5]}), (surface, {"age": 10, "height": [140, 150]})]:
        table = reference.table(**at, centiles=[0.4, 90])
        assert len(table) == 2
        for centile in (0.4, 90):
            scores = reference.score(table.assign(y=table[f"P{centile}"]))
            np.testing.assert_allclose(scores["centile"], centile)


def test_a_table_off_the_chart_is_refused(chart):
    with pytest.raises(cm.OptionError, match="None of these values of age"):
        chart.table([30, 40])


def test_the_chart_draws_the_centiles_and_the_patient(chart):
    visits = pd.DataFrame({"age": [9, 3], "y": [30, 14]})
    figure = chart.showing(centiles=[50]).plot(patient=visits, bands=True)
    patient, *centiles = figure.axes[0].lines
    assert patient.get_xydata().tolist() == [[3, 14], [9, 30]]
    for line, centile in zip(centiles, (3, 50, 97), strict=True):
        drawn = pd.DataFrame(line.get_xydata(), columns=["age", "y"])
        np.testing.assert_allclose(chart.score(drawn)["centile"], centile)


def test_a_report_has_every_figure(surface, tmp_path):
    surface.report(tmp_path / "lungs.html")
    page = (tmp_path / "lungs.html").read_text(encoding="utf-8")
    assert page.count("<figure") == 4
    assert "tensor-product cubic splines" in page
