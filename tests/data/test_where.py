import operator

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinmodels as cm
from clinmodels.data.where import condition_values, rows_where

WARD = pd.DataFrame(
    {
        "id": ["001", "01", "1", "12345678901234567891"],
        "age": [17, 40, None, 80],
        "sex": ["F", "M", "f", None],
        "blood group": ["A", "B", "O", "A"],
        "seen": pd.to_datetime(["2020-01-31 23:30", "2020-02-01 00:00", None, "2019-12-05 08:00"]),
        "left": ["2020-02-03", "2020-03-01", "2020-01-01", None],
    }
)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("age >= 18", [1, 3]),
        ("age != 40", [0, 3]),
        ("not age > 18", [0]),
        ("18 <= age < 65", [1]),
        ("age > 18 & sex = 'M'", [1]),
        ("age > 70 | sex == 'F'", [0, 2, 3]),
        ("!missing(age) && is.na(sex)", [3]),
        ("age < .", [0, 1, 3]),
        ("age != . & age > 18", [1, 3]),
        ("age == .", [2]),
        ("`blood group` in ('A', 'O')", [0, 2, 3]),
        ("blood_group %in% c('B')", [1]),
        ("blood_group in ('B')", [1]),
        ("id == '001'", [0]),
        ("id == 001", [0]),
        ("age > 18 AND NOT (age > 60)", [1]),
        pytest.param(f"age in {tuple(range(18, 2000))}", [1, 3], id="a long list"),
        ("seen >= 2020/2/1", [1]),
        ("id == '12345678901234567891'", [3]),
        ("seen == '2020-01-31'", [0]),
        ("seen <= 2020-01-31", [0, 3]),
        ("seen > '2020-01-31'", [1]),
        ("seen > '2020-01-31 12:00'", [0, 1]),
        ("'2020-01-01' <= seen < '2020-02-01'", [0]),
        ("left - seen > 7", [1]),
        ("left > seen", [0, 1]),
        ("missing(seen)", [2]),
    ],
)
def test_conditions(condition, rows):
    assert rows_where(WARD, condition).index.tolist() == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("age", "not a condition"),
        ("age > 200", "No row"),
        ("sex == M", "put it in quotes"),
        ("sex == 'X'", "no level 'X'"),
        ("sex > 1", "holds categories"),
        ("seen > 2020", "holds dates"),
        ("seen > 01/02/2020", "year, month and day"),
        ("age > 2020-2-1", "column of dates"),
        ("(age in (1, 2)) in (0, 1)", "not a condition"),
        ("seen > '01/02/2020'", "year, month and day"),
        ("seen > '2020-02-30'", "year, month and day"),
        ("age > 2020-01-31", "can only be compared"),
        ("age > 1,5", "not something"),
        ("open('x')", "no function 'open'"),
    ],
)
def test_refusals(condition, message):
    with pytest.raises(cm.Error, match=message):
        rows_where(WARD, condition)


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d%b%Y", "%B %d, %Y"],
)
def test_dates_written_as_text(form):
    data = pd.DataFrame({"seen": WARD["seen"].dt.strftime(form)})
    assert rows_where(data, "seen < 2020-02-01").index.tolist() == [0, 3]


def test_the_order_of_day_and_month_is_not_guessed(read):
    text = "id,seen\n1,01/02/2020\n2,02/01/2020\n"
    with pytest.raises(cm.DataError, match='dates="dmy"'):
        read(text, where="seen >= 2020-02-01")
    dotted = text.replace("/", ".")
    assert read(dotted, where="seen >= 2020-02-01")["id"].tolist() == [1]
    assert read(dotted, where="seen >= 2020-02-01", dates="mdy")["id"].tolist() == [2]
    for order, found in (("dmy", [1]), ("mdy", [2])):
        assert read(text, where="seen >= 2020-02-01", dates=order)["id"].tolist() == found


@given(
    st.lists(st.datetimes(), min_size=1, max_size=8),
    st.sampled_from(["<", "<=", "==", "!=", ">=", ">"]),
)
def test_a_date_stands_for_its_whole_day(moments, sign):
    moments = [moment.replace(microsecond=0) for moment in moments]
    names = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}
    day = moments[0].date()
    data = pd.DataFrame({"seen": moments})
    expected = [getattr(operator, names[sign])(moment.date(), day) for moment in moments]
    assert condition_values(data, f"seen {sign} '{day}'").tolist() == expected
