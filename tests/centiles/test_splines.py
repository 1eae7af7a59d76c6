from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from clinmodels.numerics.bsplines import spline_design, spread_knots
from clinmodels.numerics.roughness import Modes, Smoother
from clinmodels.numerics.spline_products import PairedBasis, PairedRows
from clinmodels.reference.likelihood import PAIRS, Likelihood


def scipy_basis(knots, values):
    return BSpline.design_matrix(values, np.pad(knots, 3, "edge"), 3).toarray()


@given(st.integers(0, 999), st.lists(st.integers(1, 9), min_size=1, max_size=2))
def test_the_tensor_basis_and_its_products_are_scipys(seed, intervals):
    random = np.random.default_rng(seed)
    points, weights = random.random((len(intervals), 60)) ** 3, random.random((2, 60))
    points[:, :2] = [0, 1]
    knots = list(map(spread_knots, points, intervals))
    along = list(map(scipy_basis, knots, points))
    dense = np.array([reduce(np.kron, row) for row in zip(*along, strict=True)])
    np.testing.assert_allclose(spline_design(knots, points).toarray(), dense, atol=1e-12)

    bases = [random.normal(size=(count + 3, count + 3)) for count in intervals]
    rows, paired, design = (
        PairedRows(knots, points),
        PairedBasis(bases),
        dense @ reduce(np.kron, bases),
    )
    expected = np.einsum("kn,ni,nj->kij", weights, design, design)
    np.testing.assert_allclose(paired.cross_products(rows.sums(weights)), expected, atol=1e-10)
    variances = np.diag(design @ expected[0] @ design.T)
    np.testing.assert_allclose(rows.combined(paired.table_of(expected[0])), variances, atol=1e-8)


def test_the_strengths_climb_by_the_derivatives_of_the_restricted_likelihood():
    random = np.random.default_rng(2)
    smoother = Smoother([Modes.on(np.linspace(0, 1, k)) for k in (4, 3)], [None, None], True)
    design = random.normal(size=(80, smoother.basis.shape[1]))
    information, totals = design.T @ design, design.T @ random.normal(size=80)

    def at(logs):
        smoother.set_strengths(logs)
        whole = information + smoother.penalty
        sizes = np.linalg.slogdet(smoother.penalty[1:, 1:])[1] - np.linalg.slogdet(whole)[1]
        height = (sizes + totals @ np.linalg.solve(whole, totals) / 1.5) / 2
        return height, *smoother._reml_derivatives(information, totals, 1.5)

    logs = np.array([-4.0, -2.0, 1.0])
    _, gradient, hessian = at(logs)
    for place, step in enumerate(1e-4 * np.eye(3)):
        up, down = at(logs + step), at(logs - step)
        assert gradient[place] == pytest.approx((up[0] - down[0]) / 2e-4, abs=1e-6)
        np.testing.assert_allclose(hessian[place], (up[1] - down[1]) / 2e-4, atol=1e-6)


def test_a_surface_is_penalised_by_its_three_second_derivatives():
    knots = [np.linspace(0, 1, 5), np.array([0, 0.2, 1])]
    smoother = Smoother([Modes.on(along) for along in knots], [None, None])
    smoother.set_strengths(np.log([4.0, 9.0]))
    t, u = np.random.default_rng(1).random((2, 400))
    design = spline_design(knots, [t, u]) @ smoother.basis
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
