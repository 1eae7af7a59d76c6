import pandas as pd
import pytest

import clinmodels as cm
from clinmodels.data.formula import parse_formula

DATA = pd.DataFrame(columns=["y", "a", "b", "c"])


def terms(text, data=DATA):
    return [":".join(part.name for part in term) for term in parse_formula(text, data).terms]


@pytest.mark.parametrize(
    ("right", "expected"),  # as R's terms() lists them
    [
        ("a*b + c", "a b c a:b"),
        ("a*b*c - a:b:c", "a b c a:b a:c b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        ("(a + b):c", "a:c b:c"),
        ("a/b", "a a:b"),
        (". - b", "a c"),
        ("a + a + 1", "a"),
        ("1", ""),
        ("log(a)*b", "log(a) b log(a):b"),
    ],
)
def test_terms_multiply_out(right, expected):
    assert terms(f"y ~ {right}") == expected.split()


def test_odd_names_need_no_renaming():
    names = ["bdi.2m", "class", "年龄", "2nd", "dose (mg)"]
    data = pd.DataFrame(columns=["y", *names])
    assert terms("Y ~ bdi.2m + class + 年龄 + 2nd + `dose (mg)`", data) == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a + b", "an outcome, a ~"),
        ("y ~ a +", "Cannot make sense"),
        ("y ~ a b", "Cannot make sense"),
        ("y ~ a - 1", "intercept"),
        ("y ~ y + a", "both the outcome and a predictor"),
        ("y ~ a^2", r"I\(a\*\*2\)"),
        ("y ~ b + a**2", r"I\(a\*\*2\)"),
        ("y ~ log(a)^2", r"I\(log\(a\)\*\*2\)"),
        ("y ~ a + (1 | b)", "cluster="),
        ("y ~ factor(a)", r"C\(x\)"),
        ("y ~ ln(a)", r"log\(x\)"),
        ("y ~ a + a*a", r"I\(a\*\*2\)"),
        ("y ~ a - b", r"I\(a - b\)"),
        ("y ~ i.a", r"C\(a\)"),
        ("y ~ a#b", r"a\*b"),
        ("y ~ a + strata(b)", r"strata\(\) is not supported"),
        ("y ~ a + offset(b)", r"offset\(\) is not supported"),
        ("y ~ rcs(a, 2)", "3 to 10"),
        ("y ~ __import__('os')", "no function"),
        ("y ~ " + "a + " * 6000 + "a", "20,000 characters"),
        ("y ~ " + "*".join(f"I(a + {i})" for i in range(40)), "2,000 terms"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(cm.Error, match=message):
        parse_formula(text, DATA)
