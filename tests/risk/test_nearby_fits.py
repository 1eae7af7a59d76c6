"""Fits that borrow a nearby covariance must be those of Newton's method."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from clinmodels.numerics.approach import maximise_near
from clinmodels.numerics.designs import SharedDesign
from clinmodels.numerics.logistic import LogisticLikelihood
from clinmodels.numerics.newton import REPORTING_TOLERANCE, maximise
from clinmodels.numerics.quadratic import conditioned_covariance
from clinmodels.numerics.remembered import Remembered


def sample(seed, rows, rare):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(6, rows))
    columns[0], columns[1] = 1, np.arange(rows) < rare
    columns[1] = (columns[1] - columns[1].mean()) / columns[1].std()
    outcome = random.logistic(size=rows) < columns[2] + 0.5 * columns[3] - 1
    outcome[:2] = True, False
    return SharedDesign(columns), outcome.astype(float), random.poisson(1, (20, rows)) * 1.0


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.sampled_from([100, 1000, 5000]), st.sampled_from([2, 6, 50]))
def test_resamples_reach_the_same_maxima_and_the_same_separation(seed, rows, rare):
    design, outcome, counts = sample(seed, rows, rare)
    counts[:, 0] += 1  # so that no column is constant
    whole = maximise(LogisticLikelihood(design, outcome, np.ones((1, rows))), np.zeros((1, 6)))
    likelihood, start = LogisticLikelihood(design, outcome, counts), whole.parameters.repeat(20, 0)
    wanted = maximise(likelihood, start, tolerance=REPORTING_TOLERANCE)
    found = maximise_near(
        likelihood, start, wanted.free, whole.covariance.repeat(20, 0), exact=False
    )
    assert found.diverged.tolist() == wanted.diverged.tolist()
    assert_allclose(found.value, wanted.value, atol=1e-6, rtol=0)
    finite = ~wanted.diverged
    assert_allclose(found.parameters[finite], wanted.parameters[finite], atol=5e-6)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 999))
def test_a_conditioned_covariance_inverts_what_is_left_of_the_information(seed):
    random = np.random.default_rng(seed)
    roots, zeroed = random.normal(size=(3, 5, 12)), random.random((3, 5)) < 0.4
    information = roots @ roots.mT
    found = conditioned_covariance(np.linalg.inv(information), zeroed)
    for own, matrix, kept in zip(found, information, ~zeroed, strict=True):
        assert_allclose(own, np.linalg.pinv(matrix * np.outer(kept, kept)), atol=1e-9)


@pytest.mark.parametrize("size", [1e-4, 3e-3, 0.1])
def test_a_remembered_likelihood_gives_the_true_one(size):
    design, outcome, counts = sample(1, 2000, 50)
    likelihood, points = LogisticLikelihood(design, outcome, counts), np.zeros((20, 6))
    members = np.array([7, 2, 11])
    moved = size * np.random.default_rng(2).normal(size=(3, 6))
    remembered = Remembered.at(likelihood, points).take(members)
    wanted = likelihood.take(members).evaluate(moved)
    for found in (remembered.evaluate(moved), remembered.evaluate(moved)):
        assert_allclose(found.value, wanted.value, atol=1e-4, rtol=0)
        assert_allclose(found.gradient, wanted.gradient, atol=0.02)
