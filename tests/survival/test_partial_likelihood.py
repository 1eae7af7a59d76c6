import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from clinmodels.numerics.approach import maximise_near
from clinmodels.numerics.cox import CoxLikelihood
from clinmodels.numerics.designs import LineDesign, SharedDesign, StackedDesign
from clinmodels.numerics.efron import log_baseline_hazard
from clinmodels.numerics.newton import REPORTING_TOLERANCE, maximise
from clinmodels.numerics.proportional_hazards import proportional_hazards
from clinmodels.numerics.risk_sets import RiskSets, risk_order

seeds = st.integers(0, 10**6)


def ordered(cohort):
    order = risk_order(cohort.time, cohort.events)
    sets = RiskSets(cohort.time[order], cohort.events[order])
    return cohort.columns[:, order], sets, cohort.copies[:, order]


def fit(columns, sets, counts):
    free = np.tile(np.arange(len(columns)) > 0, (len(counts), 1))
    likelihood = CoxLikelihood(SharedDesign(columns), sets, counts)
    return maximise(likelihood, np.zeros(free.shape), free, REPORTING_TOLERANCE)


def random_sets(random, rows, times):
    time, events = random.integers(times, size=rows), random.random(rows) < 0.6
    order = risk_order(time, events)
    return RiskSets(time[order], events[order])


def by_definition(columns, sets, counts, parameters):
    """Efron's likelihood and log cumulative hazard, an event at a time on the stacked rows."""
    rows = np.repeat(np.arange(len(counts)), counts.astype(int))
    x, time, events = columns.T[rows], sets.time[rows], sets.events[rows] > 0
    linear = x @ parameters
    value, gradient = linear[events].sum(), x[events].sum(axis=0)
    information, log_hazard = np.zeros((len(columns), len(columns))), -np.inf
    for moment in np.unique(time[events]):
        at_risk, failing = time >= moment, events & (time == moment)
        for k in range(failing.sum()):
            logs = (linear + np.log(1 - failing * k / failing.sum()))[at_risk]
            shares = softmax(logs)
            centred = x[at_risk] - shares @ x[at_risk]
            value, gradient = value - logsumexp(logs), gradient - shares @ x[at_risk]
            information += (centred.T * shares) @ centred
            log_hazard = np.logaddexp(log_hazard, -logsumexp(logs))
    return value, gradient, information, log_hazard


def test_fit_and_baseline_equal_r(cohort):
    columns, sets, copies = ordered(cohort)
    counts = np.concatenate([np.ones_like(copies), copies])
    found = fit(columns, sets, counts)
    assert found.converged.all() and not found.diverged.any()
    for member, r in enumerate([cohort.r, cohort.r["stacked"]]):
        assert_allclose(found.parameters[member, 1:], r["coefficients"], 1e-8)
        assert_allclose(np.sqrt(np.diag(found.covariance[member]))[1:], r["se"], 1e-7)
    assert_allclose(found.value[0], cohort.r["log_likelihood"], 1e-10)
    times = cohort.horizon * np.array([0, 0.3, 1, 1.5, 100])
    hazard = np.exp(log_baseline_hazard(sets, found.parameters @ columns, counts, times))
    assert_allclose(hazard[0], cohort.r["hazard"], 1e-8)
    assert_allclose(hazard[1, 2], cohort.r["stacked"]["hazard"], 1e-8)


def test_proportional_hazards_equals_cox_zph(cohort):
    columns, sets, _ = ordered(cohort)
    r, coefficients = cohort.r["zph"], np.append(0, cohort.r["coefficients"])
    test = proportional_hazards(columns, coefficients, sets, cohort.groups)
    assert_allclose([test.statistic, test.df, test.p], [r["statistic"], r["df"], r["p"]], 1e-6)
    assert_allclose(test.scaled_time[r["places"]], r["scaled_time"], atol=1e-10)
    residuals = [own[np.lexsort((own, test.time))][r["places"]] for own in test.residuals]
    assert_allclose(residuals, r["residuals"], 1e-6)


def test_one_event_time_leaves_nothing_to_test():
    sets = RiskSets(np.ones(6), np.array([0, 0, 0, 1, 1, 1]))
    columns = np.array([np.ones(6), [0, 1, 2, 1, 2, 0.5]])
    assert np.isnan(proportional_hazards(columns, np.zeros(2), sets, [np.array([1])]).p).all()


@given(
    seeds,
    st.sampled_from([1, 4, 1000]),
    st.sampled_from(["shared", "stacked", "line"]),
    st.sampled_from([1, 3]),
    st.sampled_from([1.0, 2000.0]),
)
def test_every_design_gives_the_likelihood_of_the_stacked_rows(seed, times, kind, held, size):
    random = np.random.default_rng(seed)
    sets, members = random_sets(random, 30, times), np.array([2, 0, 2, 1])
    columns = random.normal(size=(3, 2 if kind == "line" else 4, 30))
    columns[:, 0] = 1
    columns[1:] = columns[0] if kind == "shared" else columns[1:]
    design = {
        "shared": SharedDesign(columns[0]),
        "stacked": StackedDesign(columns),
        "line": LineDesign(columns[:, 1]),
    }[kind]
    counts = random.poisson(1, (held, 30)).astype(float)
    parameters = size * random.normal(size=(4, design.width))
    found = CoxLikelihood(design, sets, counts).take(members).evaluate(parameters)
    linear = design.take(members).combine(parameters)
    hazards = log_baseline_hazard(sets, linear, counts[members % held], np.array([times]))[:, 0]
    for place, member in enumerate(members):
        wanted = by_definition(columns[member], sets, counts[member % held], parameters[place])
        for ours, theirs in zip([*found, hazards], wanted, strict=True):
            assert_allclose(ours[place], theirs, 1e-9, 1e-9)


@pytest.mark.parametrize("size", [0.1, 100])
@pytest.mark.parametrize("times", [300, 10**6])
def test_blocks_of_a_large_batch_join_up(size, times):
    random = np.random.default_rng(1)
    sets, columns = random_sets(random, 400, times), random.normal(size=(41, 400))
    columns[0], counts = 1, random.poisson(1, (60, 400)).astype(float)
    parameters = size * random.normal(size=(60, 41))
    found = CoxLikelihood(SharedDesign(columns), sets, counts).evaluate(parameters)
    wanted = by_definition(columns, sets, counts[-1], parameters[-1])
    for ours, theirs in zip(found, wanted[:3], strict=True):
        assert_allclose(ours[-1], theirs, 1e-9, 1e-8)


@pytest.mark.parametrize("error", [1, 0.3, 3, 1e6, np.nan])
def test_a_borrowed_covariance_finds_the_maximum_even_if_it_is_wrong(error):
    random = np.random.default_rng(3)
    sets, columns = random_sets(random, 3000, 50), random.normal(size=(6, 3000))
    columns[0], counts = 1, random.poisson(1, (4, 3000)).astype(float)
    whole, each = fit(columns, sets, np.ones((1, 3000))), fit(columns, sets, counts)
    likelihood = CoxLikelihood(SharedDesign(columns), sets, counts)
    start = whole.parameters.repeat(4, axis=0)
    borrowed = error * whole.covariance.repeat(4, axis=0)
    found = maximise_near(likelihood, start, each.free, borrowed, exact=False)
    assert found.converged.all()
    assert_allclose(found.parameters, each.parameters, atol=1e-6)
    assert_allclose(found.value, each.value, atol=1e-7, rtol=0)


@given(seeds, st.sampled_from([5, 30, 300]))
def test_a_column_that_orders_the_events_diverges(seed, rows):
    random = np.random.default_rng(seed)
    events = np.append(random.random(rows - 2) < 0.7, [True, True])
    sets = RiskSets(np.arange(rows, 0, -1), events)
    columns = np.array([np.ones(rows), np.sort(random.normal(size=rows))])
    found = fit(columns, sets, np.ones((1, rows)))
    assert found.converged[0] and found.infinite[0].tolist() == [False, True]
    assert found.value[0] == pytest.approx(0, abs=1e-4)


def test_a_level_without_events_diverges_alone():
    random = np.random.default_rng(2)
    sets = random_sets(random, 200, 20)
    level = (sets.events == 0) & (random.random(200) < 0.2)
    found = fit(np.array([np.ones(200), random.normal(size=200), level]), sets, np.ones((1, 200)))
    assert found.converged[0] and found.infinite[0].tolist() == [False, False, True]


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="risk_order"):
        RiskSets(np.array([2, 2, 1]), np.array([1, 0, 1]))
    with pytest.raises(ValueError, match="whole"):
        fit(np.ones((2, 2)), RiskSets(np.array([2, 1]), np.ones(2)), np.full((1, 2), 0.5))
