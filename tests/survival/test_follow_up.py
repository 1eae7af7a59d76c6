import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import clinmodels as cm
from clinmodels.data.follow_up import check_horizon, learn_follow_up
from clinmodels.data.formula import parse_formula


def table(status, time=(3, 0, 2)):
    return pd.DataFrame({"t": time, "s": status})


@pytest.mark.parametrize(
    ("status", "event", "events"),
    [
        ([0, 1, None], None, [0, 1, np.nan]),
        ([1, 2, 2], 2, [0, 1, 1]),
        ([0, 1, 2], 1, [0, 1, 0]),
        (["alive", "transplant", "dead"], "dead", [0, 0, 1]),
        (["no", "yes", "no"], None, [0, 1, 0]),
        ([1, 1, 1], None, [1, 1, 1]),
        ([True, True, True], None, [1, 1, 1]),
        (["yes"] * 3, None, [1, 1, 1]),
        (["dead"] * 3, "dead", [1, 1, 1]),
    ],
)
def test_codings(status, event, events):
    data = table(status)
    assert_array_equal(learn_follow_up("t", "s", data, event).values_in(data), [data.t, events])


@pytest.mark.parametrize(
    ("data", "event", "words"),
    [
        (table([0, 1, 1], [1, -2, -1]), None, "'t' is -2 in .* negative in 1 more"),
        (table([0, 1, 1], ["a", "b", "c"]), None, "'t' should hold numbers"),
        (table([0, 1, 2]), None, r"3 values \(0, 1 and 2\).*event=2"),
        (table([1, 2, 2]), None, "doesn't tell"),
        (table([0, 1, 2]), 3, "no level '3'"),
        (table([0, 0, 0]), None, "needs some events"),
        (table([0, 0, 1], [1, 2, None]), None, "needs some events"),
        (table(["alive"] * 3), None, "alive in every row"),
        (table([np.nan] * 3), None, "missing in every row"),
        (table(range(9), [1] * 9), None, r"Surv\(time, status\)"),
    ],
)
def test_refusals(data, event, words):
    with pytest.raises(cm.Error, match=words):
        learn_follow_up("t", "s", data, event)


def test_new_data_may_have_censoring_but_no_new_code():
    follow_up = learn_follow_up("t", "s", table([1, 1, 1]))
    assert follow_up.values_in(table([0, 1, 0]))[1].tolist() == [0, 1, 0]
    with pytest.raises(cm.Error, match="is also 2"):
        follow_up.values_in(table([1, 2, 2]))


def test_calculated_times_that_differ_by_rounding_are_tied():
    data = pd.DataFrame({"entry": [60.1, 0.1, 1, 2], "exit": [60.4, 0.4, None, 3], "s": 2, "x": 0})
    formula = parse_formula("Surv(exit - entry, s == 2) ~ x", data)
    time, events = learn_follow_up(formula.time, formula.outcomes[0], data).values_in(data)
    assert time[0] == time[1] == pytest.approx(0.3) and np.isnan(time[2]) and time[3] == 1
    assert events.all()


def test_horizon():
    time = np.array([12, np.nan, 48])
    check_horizon(time, 48)
    with pytest.raises(cm.Error, match=r"horizon, 60, is past the longest follow-up, 48\."):
        check_horizon(time, 60)
    for horizon in (0, -1, np.nan, "5", None, True):
        with pytest.raises(cm.Error, match="positive time"):
            check_horizon(time, horizon)
