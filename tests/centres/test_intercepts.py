"""The likelihoods with centre intercepts, against R and against what they must equal."""

import numpy as np
import pandas as pd
import pytest
from centres.samples import real_sample, simulated
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import from_r
from scipy import integrate, special

from clinmodels.numerics.designs import LineDesign, SharedDesign, StackedDesign
from clinmodels.numerics.fixed_intercepts import FixedInterceptLikelihood
from clinmodels.numerics.marginal import centre_marginal, normal_marginal
from clinmodels.numerics.newton import REPORTING_TOLERANCE, maximise
from clinmodels.numerics.random_intercepts import START_SD, RandomInterceptLikelihood, centre_sd
from clinmodels.numerics.segments import Centres

seeds = st.integers(0, 10_000)


def fit(kind, design, y, index, counts=None, copies=None, sd=START_SD, held=(), size=None):
    counts = np.ones((1, len(y))) if counts is None else counts
    design = SharedDesign(design) if isinstance(design, np.ndarray) else design
    likelihood = kind(design, y, Centres.of(index), counts, copies)
    random = kind is RandomInterceptLikelihood
    start = np.zeros((size or len(counts), design.width + random))
    free = np.ones(start.shape, bool)
    free[:, list(held)] = False
    if random:
        start[:, -1] = sd
    else:
        free[:, 0] = False
    solution = maximise(likelihood, start, free, REPORTING_TOLERANCE)
    assert solution.converged.all()
    return likelihood, solution


def errors(solution):
    return np.sqrt(np.diag(solution.covariance[0]))


def r_sample(name):
    if name in ("contraception", "pancreatitis"):
        return real_sample(name)
    data = pd.DataFrame(from_r("centres")[name]["data"])
    columns = np.stack([np.ones(len(data)), data["x"]])
    return columns, data["y"].to_numpy(float), data["centre"].to_numpy() - 1


@pytest.mark.parametrize("name", ["contraception", "pancreatitis", "tiny", "alike"])
@pytest.mark.parametrize("start", [START_SD, 0.0, -6.0])
def test_random_intercepts_equal_glmer(name, start):
    expected = from_r("centres")[name]["random"]
    likelihood, solution = fit(RandomInterceptLikelihood, *r_sample(name), sd=start)
    effects, sds = likelihood.effects(solution.parameters)
    assert not solution.diverged.any()
    assert_allclose(solution.parameters[0, :-1], expected["estimates"], atol=1e-4)
    assert_allclose(errors(solution)[:-1], expected["se"], atol=1e-4)
    assert_allclose(centre_sd(solution.parameters[:, -1]), expected["sd"], atol=1e-4)
    assert_allclose(solution.value, expected["log_likelihood"], atol=1e-5)
    assert_allclose(effects[0], expected["effects"], atol=1e-4)
    assert_allclose(sds[0], expected["effect_sds"], atol=1e-4)


def test_centres_that_do_not_differ_have_an_sd_of_exactly_zero():
    _, solution = fit(RandomInterceptLikelihood, *r_sample("alike"))
    assert centre_sd(solution.parameters[:, -1]) == 0


@pytest.mark.parametrize("name", ["contraception", "pancreatitis"])
def test_fixed_intercepts_equal_glm_with_dummies(name):
    expected = from_r("centres")[name]["fixed"]
    likelihood, solution = fit(FixedInterceptLikelihood, *real_sample(name))
    intercepts, se = likelihood.effects(solution.parameters, solution.covariance)
    mixed = np.array(expected["mixed"])
    assert_array_equal(likelihood.one_class[0], ~mixed)
    assert_allclose(solution.parameters[0, 1:], expected["estimates"], atol=1e-8)
    assert_allclose(errors(solution)[1:], expected["se"], atol=1e-6)
    assert_allclose(solution.value, expected["log_likelihood"], atol=1e-7)
    assert_allclose(intercepts[0, mixed], expected["intercepts"], atol=1e-7)
    assert_allclose(se[0, mixed], expected["intercept_se"], atol=1e-6)


def test_a_centre_with_one_class_gets_half_an_event_in_any_units():
    columns, y, index = real_sample("contraception")
    risks = []
    for scale, origin in ((1, 0), (0.2, 7)):
        moved = np.vstack([columns[:1], columns[1:] * scale + origin])
        likelihood, solution = fit(FixedInterceptLikelihood, moved, y, index)
        intercepts, _ = likelihood.effects(solution.parameters)
        risks.append(special.expit(solution.parameters[0] @ moved + intercepts[0, index]))
    assert_allclose(*risks, atol=1e-8)
    assert likelihood.one_class.sum() == 3
    for centre in np.flatnonzero(likelihood.one_class[0]):
        own = index == centre
        assert risks[0][own].mean() == pytest.approx((y[own].sum() + 0.5) / (own.sum() + 1))


def test_a_predictor_of_the_centre_cannot_be_estimated_beside_fixed_intercepts():
    columns, y, index = simulated(1)
    columns = np.vstack([columns, np.sin(index)])
    likelihood = FixedInterceptLikelihood(
        SharedDesign(columns), y, Centres.of(index), np.ones((1, len(y)))
    )
    assert likelihood.estimable(np.ones((1, 4), bool)).tolist() == [[False, True, True, False]]


@pytest.mark.parametrize("kind", [RandomInterceptLikelihood, FixedInterceptLikelihood])
@given(seed=seeds)
def test_a_batch_of_centre_counts_equals_separate_centres(kind, seed):
    columns, y, index = simulated(seed)
    count = index.max() + 1
    copies = np.random.default_rng(seed).multinomial(count, np.ones(count) / count, 3).astype(float)
    likelihood, batch = fit(kind, columns, y, index, copies[:, index], copies)
    effects = likelihood.effects(batch.parameters)
    for member, drawn in enumerate(copies):
        drawn = np.repeat(np.arange(count), drawn.astype(int))
        parts = [np.flatnonzero(index == centre) for centre in drawn]
        rows, renamed = np.concatenate(parts), np.repeat(np.arange(count), list(map(len, parts)))
        separate, alone = fit(kind, columns[:, rows], y[rows], renamed)
        assert_allclose(abs(batch.parameters[member]), abs(alone.parameters[0]), atol=1e-5)
        assert_allclose(abs(batch.covariance[member]), abs(alone.covariance[0]), 1e-3, 1e-6)
        assert_allclose(batch.value[member], alone.value[0], atol=1e-5)
        for ours, theirs in zip(effects, separate.effects(alone.parameters), strict=True):
            assert_allclose(ours[member, drawn], theirs[0], atol=1e-4)


@pytest.mark.parametrize("kind", [RandomInterceptLikelihood, FixedInterceptLikelihood])
@given(seed=seeds)
def test_counts_equal_repeated_rows_in_any_order(kind, seed):
    columns, y, index = simulated(seed)
    random = np.random.default_rng(seed)
    counts = random.poisson(1.0, (1, len(y)))
    rows = random.permutation(np.repeat(np.arange(len(y)), counts[0]))
    _, weighted = fit(kind, columns, y, index, counts.astype(float))
    _, repeated = fit(kind, columns[:, rows], y[rows], index[rows])
    assert_allclose(abs(weighted.parameters), abs(repeated.parameters), atol=1e-5)


@pytest.mark.parametrize("kind", [RandomInterceptLikelihood, FixedInterceptLikelihood])
def test_every_design_and_a_held_column_give_the_same_fit(kind):
    columns, y, index = simulated(3)
    lines = [columns[[0, 1]], columns[[0, 2]]]
    alone = [fit(kind, line, y, index)[1] for line in lines]
    expected = np.concatenate([solution.parameters for solution in alone])
    for design in (StackedDesign(np.stack(lines)), LineDesign(columns[1:])):
        assert_allclose(fit(kind, design, y, index, size=2)[1].parameters, expected, atol=1e-7)
    _, held = fit(kind, columns, y, index, held=[1])
    assert_allclose(np.delete(errors(held), 1), errors(alone[1]), atol=1e-6)


@pytest.mark.parametrize("kind", [RandomInterceptLikelihood, FixedInterceptLikelihood])
def test_separation_is_reported(kind):
    columns, y, index = simulated(4)
    columns[2] = y * (columns[2] > 0.5)
    _, solution = fit(kind, columns, y, index)
    assert np.flatnonzero(solution.infinite[0]).tolist() == [2]


@given(seed=seeds, sd=st.floats(0, 6))
def test_the_information_is_never_indefinite(seed, sd):
    columns, y, index = simulated(seed)
    likelihood = RandomInterceptLikelihood(
        SharedDesign(columns), y, Centres.of(index), np.ones((1, len(y)))
    )
    parameters = np.append(np.random.default_rng(seed).normal(size=3), sd)[None]
    assert np.linalg.eigvalsh(likelihood.evaluate(parameters).information).min() > 0


@pytest.mark.parametrize("sd", [0.0, 0.01, 0.5, 2.0, 5.0, 12.0])
def test_marginal_risk_is_the_integral(sd):
    linear = np.array([[-25.0, -9.3, -3.0, 0.0, 0.71, 6.0]])

    def integral(value):
        def integrand(z):
            return special.expit(value + sd * z) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

        return integrate.quad(integrand, -14, 14, epsabs=0, epsrel=1e-10, limit=200)[0]

    found = special.expit(normal_marginal(linear, np.array([sd])))
    assert_allclose(found[0], [integral(value) for value in linear[0]], rtol=1e-7)


def test_risk_averaged_over_centres_skips_the_absent_and_counts_copies():
    linear = np.array([[-80.0, -2.2, 0.3, np.nan, 4.0]])
    intercepts, copies = np.array([[-3.0, np.nan, 0.4, 5.0]]), np.array([[2.0, 0, 1, 1]])
    expected = special.expit(linear.T + np.array([-3, -3, 0.4, 5])).mean(axis=1)
    assert_allclose(special.expit(centre_marginal(linear, intercepts, copies))[0], expected, 1e-7)


@given(seed=seeds)
def test_segment_sums_allow_any_order_and_empty_centres(seed):
    random = np.random.default_rng(seed)
    index, values = random.integers(0, 12, 15), random.normal(size=(2, 15))
    assert_allclose(Centres(index, 13).sums(values), values @ np.eye(13)[index], atol=1e-12)
