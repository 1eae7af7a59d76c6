"""Rubin's rules and pooled tests, against mice and mitml on the same imputed data sets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import from_r
from pytest import approx

import clinmodels as cm
from clinmodels.numerics.rubin import d3, d4

R = from_r("imputation")
MICE_NAMES = {
    "within": "ubar",
    "between": "b",
    "total": "t",
    "relative_increase": "riv",
    "missing_share": "lambda",
    "missing_information": "fmi",
}


def air(df_complete=np.inf):
    return cm.pool(pd.DataFrame(R["estimates"], columns=R["terms"]), R["covariances"], df_complete)


@pytest.mark.parametrize("column", [*MICE_NAMES, "estimate", "df", "p", "lower", "upper"])
def test_pooling_equals_mice(column):
    expected = R["pooled"][MICE_NAMES.get(column, column)]
    assert list(air(R["df_complete"]).table[column]) == approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("answer", "df_complete", "terms"),
    [
        ("d1", np.inf, ["Solar.R", "Month"]),
        ("d1_small", R["df_complete"], ["Solar.R", "Month"]),
        ("d1_one", np.inf, "Solar.R"),
    ],
)
def test_d1_equals_mitml(answer, df_complete, terms):
    assert list(air(df_complete).test(terms)) == approx(list(R[answer].values()), rel=1e-8)


@pytest.mark.parametrize(("test", "pooled"), [(d3, "at_pooled"), (d4, "stacked")])
def test_likelihood_ratio_tests_equal_mice_and_mitml(test, pooled):
    answer = R[test.__name__]
    found = test(answer["own"], answer[pooled], 2, 5)
    values = [found.statistic, found.df1, found.df2, found.p, found.increase]
    assert list(map(float, values)) == approx(answer["result"], rel=1e-6)


def test_a_case_worked_by_hand():
    row = cm.pool(range(13, 18), range(3, 8)).table.iloc[0]
    assert list(row[["estimate", "total", "df"]]) == approx([15, 8, 28.444], abs=1e-3)
    gamma = (0.6 + 2 / (256 / 9 + 3)) / 1.6
    assert row["relative_efficiency"] == approx(1 / (1 + gamma / 5))


def test_equal_estimates_have_a_finite_interval():
    row = cm.pool([2.0] * 5, [1.0] * 5, df_complete=20).table.iloc[0]
    assert list(row[["df", "upper"]]) == approx([18.261, 4.0988], abs=1e-3)


def test_d1_with_no_variance_between_imputations_is_the_wald_test():
    assert cm.pool([1.959964] * 5, [1.0] * 5).test()["p"] == approx(0.05)
    correlated = cm.pool([[1, 1]] * 5, [[[1, 0.9], [0.9, 1]]] * 5)
    assert correlated.test()["statistic"] == approx(0.526, abs=1e-3)


def test_named_estimates_are_matched_by_name():
    pooled = cm.pool([{"a": 1, "b": 10}, {"b": 12, "a": 3}], [{"b": 4, "a": 1}, {"a": 1, "b": 4}])
    assert pooled.table[["estimate", "within"]].to_numpy().tolist() == [[2, 1], [11, 4]]
    assert "pooled over 2 imputations" in str(pooled)


@given(st.integers(0, 999), st.integers(2, 12), st.floats(-8, 8))
def test_d1_ignores_how_the_parameters_are_expressed(seed, m, power):
    random = np.random.default_rng(seed)
    estimates, roots = random.normal(size=(m, 3)), random.normal(size=(m, 3, 6))
    change = (random.normal(size=(3, 3)) + 4 * np.eye(3)) * [[10**power], [1], [1]]
    changed = cm.pool(estimates @ change.T, change @ roots @ roots.mT @ change.T, 50)
    assert list(changed.test()) == approx(list(cm.pool(estimates, roots @ roots.mT, 50).test()))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1], [1]), "two or more"),
        (([1, 2], [1, 2, 3]), "not 2 and 3"),
        (([1, 2], [1, -1]), "negative"),
        (([1, np.nan], [1, 1]), "imputation 2"),
        ((["a", "b"], [1, 1]), "must be numbers"),
        (([{"a": 1}, {"b": 1}], [[1], [1]]), "same names"),
        (([[1, 2], [1, 2]], [1, 1]), "shape"),
        (([1, 2], [1, 1], 0), "df_complete"),
        (([[1, 2]] * 2, [[[1, 0.9], [0, 1]]] * 2), "symmetric"),
    ],
)
def test_bad_analyses_are_refused(arguments, cause):
    with pytest.raises(cm.Error, match=cause):
        cm.pool(*arguments)


def test_a_joint_test_needs_covariances_and_known_names():
    with pytest.raises(cm.Error, match="covariance matrix in place"):
        cm.pool([[1, 2], [2, 3]], [[1, 1], [1, 1]]).test()
    with pytest.raises(cm.Error, match="Did you mean 'Month'"):
        air().test("Mnth")
