"""Whatever is typed or saved, nothing but cm.Error escapes. FUZZ=100 tries 100 times as much."""

import os
import random
from contextlib import suppress

import numpy as np
import pandas as pd

import clinmodels as cm
from clinmodels.data.formula import parse_formula
from clinmodels.data.rows import complete_rows
from clinmodels.data.terms import check_computable, learn_terms
from clinmodels.data.variables import read_variable
from clinmodels.data.where import rows_where

EFFORT = int(os.environ.get("FUZZ", "1"))
DATA = pd.DataFrame(
    {
        "y": [0, 1] * 6,
        "x": [np.nan, *np.linspace(-2, 8, 11)],
        "n": range(12),
        "g": ["a", "b", "c"] * 4,
        "ok": [True, False, False] * 4,
        "a b": pd.Categorical(["u", None, "v"] * 4),
        "gone": np.nan,
        "day": pd.date_range("2020-01-01", periods=12),
    }
)
LEAVES = [
    *("x", "n", "g", "ok", "`a b`", "gone", "day", "x", "n", "."),
    *("0", "1", "3", "-1", "2.5", "1e308", "1e999", "True", "'a'", "'nan'", "''", "2020-01-05"),
]
SHAPES = [
    *(f"@ {sign} @" for sign in [*"+-*/:^<>&|=", "**", "==", "!=", "and", "or", "in", "+", "+"]),
    *(f"{name}(@)" for name in ("", "", "I", "I", "C", "rcs", "log", "exp", "missing", "!", "-")),
    *("min(@, @)", "rcs(@, @)", "rcs(@, [@, @, @])", "C(@, ref=@)", "@ in (@, @)", "Surv(@, @)"),
]
NOISE = [*"()[]{},~`'\"\\#%$@;?_.=*\n\0\ud800²é٣ ", "_0_", "call0", "lambda", "9" * 5000, "(" * 300]
CELLS = [
    *("1", "2.5", "2,5", "2.913", "1.234,5", "001", "1e400", "-", "+3", "9" * 25, "inf", "NA", ""),
    *("a", "Total", "mean", "True", "2020-01-31", "31/02/2020", '"', '"a,b"', " ", "é", "\0", "²"),
]


def expression(draw, depth=3):
    if depth == 0 or draw.random() < 0.25:
        return draw.choice(LEAVES)
    first, *rest = draw.choice(SHAPES).split("@")
    return first + "".join(expression(draw, depth - 1) + piece for piece in rest)


def mistyped(draw, text):
    while draw.random() < 0.3:
        place = draw.randrange(len(text) + 1)
        text = text[:place] + draw.choice(["", *NOISE]) + text[place + draw.randrange(2) :]
    return text


def fuzz(tries, make, use):
    accepted = 0
    for seed in range(tries * EFFORT):
        text = make(random.Random(seed))
        try:
            with suppress(cm.Error):
                use(text)
                accepted += 1
        except Exception as error:
            error.add_note(f"from {text!r:.500}")
            raise
    assert 0.02 < accepted / (tries * EFFORT) < 0.98


def test_formulas():
    def make(draw):
        left = "y" if draw.random() < 0.8 else expression(draw, 2)
        return mistyped(draw, f"{left} ~ {expression(draw)}")

    def use(text):
        formula = parse_formula(text, DATA)
        read = {name: read_variable(DATA, name) for name in formula.columns}
        variables, values = ({name: pair[k] for name, pair in read.items()} for k in (0, 1))
        complete, _ = complete_rows(DATA, values)
        values = {name: column[complete] for name, column in values.items()}
        for part in (part for term in formula.terms for part in term):
            check_computable(part.bound(variables), values, DATA[complete])
        learn_terms(formula, variables, values).values_in(DATA)

    fuzz(1000, make, use)


def test_conditions():
    def make(draw):
        sign = draw.choice(["==", "!=", "<", ">=", "in", "&"])
        return mistyped(draw, f"{expression(draw, 2)} {sign} {expression(draw, 1)}")

    fuzz(1000, make, lambda text: rows_where(DATA, text))


def test_text_files(read):
    def make(draw):
        separator, width = draw.choice(",;\t"), draw.randint(1, 4)
        cells = draw.sample(CELLS, draw.randint(1, 6))
        rows = [draw.choices(cells, k=width) for _ in range(draw.randrange(8))]
        rows.insert(draw.choice([0, 0, 0, 1]), list("wxyz"[:width]))
        return mistyped(draw, "\n".join(map(separator.join, rows))).replace("\ud800", "\r")

    def use(text):
        data = read(text)
        for name in data:
            read_variable(data, name)

    fuzz(200, make, use)
