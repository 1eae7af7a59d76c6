"""Measures inside centres, and their meta-analysis."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from centres.samples import real_sample, simulated
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import from_r
from pandas.testing import assert_frame_equal
from scipy import special

from clinmodels.document.blocks import Document, Section
from clinmodels.document.figures import figure_bytes
from clinmodels.document.plain import render_dict
from clinmodels.document.text import render_text
from clinmodels.measures.binary import BinaryOutcome
from clinmodels.measures.by_centre import within_centre_c
from clinmodels.measures.centres import CENTRE_MEASURES, CentrePerformance
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.designs import SharedDesign
from clinmodels.numerics.logistic import LogisticLikelihood
from clinmodels.numerics.meta import meta_analysis
from clinmodels.numerics.newton import REPORTING_TOLERANCE, maximise
from clinmodels.numerics.segments import Centres


def performance(y, linear, index, kind=BinaryOutcome):
    predictions = Predictions(np.atleast_2d(np.asarray(linear, float)))
    index = np.asarray(index)
    return CentrePerformance(kind(np.asarray(y, float)), predictions, index, range(index.max() + 1))


def document(found):
    return Document("centres", "Centres", [Section("", found.blocks())])


@pytest.mark.parametrize("name", ["contraception", "pancreatitis"])
def test_centres_equal_glm_and_proc_and_the_pool_equals_metafor(name):
    columns, y, index = real_sample(name)
    likelihood = LogisticLikelihood(SharedDesign(columns), y, np.ones((1, len(y))))
    fit = maximise(likelihood, np.zeros((1, len(columns))), tolerance=REPORTING_TOLERANCE)
    found = performance(y, fit.parameters @ columns, index)
    expected = from_r("centres")[name]["by_centre"]
    table = np.array(expected["table"], float)
    table[table[:, 1] == 0, 1] = np.nan  # pROC gives a C of 1 an SE of 0
    keys = [measure + ending for measure in CENTRE_MEASURES for ending in ("", "_se")]
    assert_allclose(found.table[keys], table, rtol=1e-5, atol=1e-7)
    assert_allclose(found.pooled, expected["pooled"], atol=1e-5)
    left_out = found.undefined["measure"].value_counts()
    assert (found.pooled["centres"] + left_out == len(table)).all()


@given(seed=st.integers(0, 10_000))
def test_within_centre_c_counts_the_pairs_of_each_copy(seed):
    columns, y, index = simulated(seed)
    random = np.random.default_rng(seed)
    linear, copies = columns[1:].round(1), random.poisson(1.5, (2, 12)).astype(float)
    each = random.poisson(1.0, linear.shape)
    found = within_centre_c(linear, y, Centres.of(index), each * copies[:, index], copies)
    for c, scores, weights, drawn in zip(found, linear, each, copies, strict=True):
        pairs = np.outer(weights * y * drawn[index], weights * (1 - y)) * (index[:, None] == index)
        right = (np.sign(scores[:, None] - scores) + 1) / 2
        assert c == pytest.approx((pairs * right).sum() / pairs.sum())


@dataclass
class OtherOutcome:
    events: np.ndarray

    def take(self, rows):
        return BinaryOutcome(self.events[rows])


def test_any_outcome_and_imputed_sets_agree_with_each_centres_own_assessment():
    columns, y, index = simulated(2)
    rows = np.random.default_rng(1).permutation(np.flatnonzero(index > 1))
    linear = np.stack([columns[1], columns[1] + 0.3 * columns[2]])[:, rows]
    found = performance(y[rows], linear, index[rows])
    assert_frame_equal(found.table, performance(y[rows], linear, index[rows], OtherOutcome).table)
    own = index[rows] == 5
    assessed = BinaryOutcome(y[rows][own]).assess(Predictions(linear[:, own]))
    for measure in CENTRE_MEASURES:
        ours = found.table.loc[5, [measure, f"{measure}_lower", f"{measure}_upper"]]
        assert_allclose(ours, assessed.measures.loc[measure], atol=1e-8)


def test_awkward_centres_are_listed_with_their_reasons():
    centres = [
        ([0], [0.1]),
        ([1, 1], [0.1, 0.2]),
        ([0, 0, 1, 1], [1, 2, 3, 4]),
        ([0, 0, 1, 1], [1, 1, 1, 1]),
        ([0, 1, 0], [1, 2, 3]),
        ([0, 1, 0, 1], [-np.inf, 2, 3, 4]),
        ([0, 0, 1, 1], [1, 2, 2, 4]),
    ]
    y, linear = (np.concatenate(side) for side in zip(*centres, strict=True))
    found = performance(y, linear, np.repeat(range(7), [len(own) for own, _ in centres]))
    reasons = found.undefined.set_index(["measure", "centre"])["reason"]
    separated = "the risks separate the outcomes"
    classes = {0: "no events", 1: "only events"}
    assert reasons["calibration_intercept"].to_dict() == {**classes, 5: "a risk of 0 or 1"}
    assert reasons["c_statistic"].to_dict() == {
        **classes, 2: separated, 3: "equal risks for all", 4: "one event or one non-event, so no SE"
    }  # fmt: skip
    assert reasons["calibration_slope"].to_dict() == {
        **classes, 2: separated, 3: "equal risks for all", 5: "a risk of 0 or 1", 6: separated
    }  # fmt: skip
    assert found.table["c_statistic"].tolist()[2:] == pytest.approx([1, 0.5, 0.5, 0.75, 0.875])
    assert "pooled C and slope (equal risks for all): centre 3" in " ".join(
        render_text(document(found)).split()
    )
    assert json.dumps(render_dict(document(found)), allow_nan=False)
    assert figure_bytes(found.forest(), "png", 30)


def test_a_thousand_centres_print_briefly():
    random = np.random.default_rng(1)
    linear = random.normal(size=8000)
    found = performance(random.random(8000) < special.expit(linear), linear, np.arange(8000) // 8)
    assert len(render_text(document(found)).splitlines()) < 30


def test_one_study_is_its_own_summary_and_none_has_none():
    found = meta_analysis(
        np.array([[2.0, np.nan], [1.0, 3.0]]), np.array([[4.0, 1.0], [0, np.nan]])
    )
    assert found.count.tolist() == [1, 0]
    assert_allclose(found.limits.T, [[2 - 3.919928, 2 + 3.919928], [np.nan] * 2], atol=1e-6)
    assert np.isnan([found.tau, found.i2, *found.prediction]).all()


@given(seed=st.integers(0, 10_000), scale=st.sampled_from([1e-4, 1.0, 1e4]))
def test_equal_variances_have_a_closed_form_in_any_units(seed, scale):
    estimates = np.random.default_rng(seed).normal(size=(4, 6))
    found = meta_analysis(estimates * scale, np.full((4, 6), scale**2))
    spread = estimates.var(axis=1, ddof=1)
    assert_allclose((found.tau / scale) ** 2, np.maximum(spread - 1, 0), atol=1e-8)
    assert_allclose(found.se / scale, np.sqrt(spread / 6))


@pytest.mark.parametrize(("each", "cautioned"), [(15, True), (200, False)])
def test_a_slope_that_small_centres_bias_comes_with_a_caution(each, cautioned):
    random = np.random.default_rng(1)
    linear = random.normal(-1, 1, 30_000)
    y = random.logistic(size=30_000) < linear
    found = performance(y, linear, np.arange(30_000) // each)
    assert (found.pooled.loc["calibration_slope", "estimate"] < 0.9) == cautioned
    assert ("slope too low" in " ".join(render_text(document(found)).split())) == cautioned
