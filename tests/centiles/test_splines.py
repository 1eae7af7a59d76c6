import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from clinmodels.numerics.bsplines import SplineDesign, spread_knots
from clinmodels.numerics.roughness import Modes, Smoother
from clinmodels.reference.likelihood import PAIRS, Likelihood


def scipy_basis(knots, values):
    return BSpline.design_matrix(values, np.pad(knots, 3, "edge"), 3).toarray()


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 6))
def test_the_tensor_basis_and_its_products_are_scipys(seed, first, second):
    random = np.random.default_rng(seed)
    points, weights = random.random((2, 60)) ** 3, random.random((2, 60))
    points[:, :2] = [0, 1]
    knots = [spread_knots(points[0], first), spread_knots(points[1], second)]
    design = SplineDesign(knots, list(points))
    dense = np.einsum("ni,nj->nij", *map(scipy_basis, knots, points)).reshape(60, -1)
    np.testing.assert_allclose(design.matrix.toarray(), dense, atol=1e-12)
    expected = np.einsum("kn,ni,nj->kij", weights, dense, dense)
    np.testing.assert_allclose(design.cross_products(weights), expected, atol=1e-12)


def test_a_surface_is_penalised_by_its_three_second_derivatives():
    knots = [np.linspace(0, 1, 5), np.array([0, 0.2, 1])]
    smoother = Smoother([Modes.on(along) for along in knots], [None, None])
    smoother._logs = np.log([4.0, 9.0])
    t, u = np.random.default_rng(1).random((2, 400))
    design = SplineDesign(knots, [t, u]).matrix @ smoother.basis
    estimates = np.linalg.lstsq(design, t**2 * u + u**3)[0]
    # f_tt = 2u, f_tu = 2t and f_uu = 6u
    expected = 4 * 4 / 3 + 2 * 6 * 4 / 3 + 9 * 12
    assert estimates @ smoother.penalty @ estimates == pytest.approx(expected)


@pytest.mark.parametrize("power", [-1.5, -1e-4, 0.0, 0.7])
def test_the_derivatives_are_those_of_the_likelihood(power):
    response, step = np.array([0.7, 1.0, 1.4]), 1e-5
    curves = np.array([[power], [1.05], [-1.5]]) * np.ones(3)
    scores, observed = Likelihood.at(response, curves).derivatives()
    sides = [
        [Likelihood.at(response, curves + s * step * e[:, None]) for s in (1, -1)]
        for e in np.eye(3)
    ]
    for score, (up, down) in zip(scores, sides, strict=True):
        np.testing.assert_allclose(score, (up.rows - down.rows) / 2 / step, atol=1e-7)
    for second, (j, k) in zip(observed, PAIRS, strict=True):
        up, down = (side.derivatives()[0][j] for side in sides[k])
        np.testing.assert_allclose(second, (down - up) / 2 / step, atol=1e-6)
