"""The whole equation, written out so that a reader can compute a risk by hand."""

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Block, Paragraph, Section, Table
from clinmodels.errors import listing
from clinmodels.risk.equation import Equation

_MOST_LISTED_CENTRES = 200


def equation_section(equation: Equation) -> Section:
    sums = "".join(
        f" {'−' if value < 0 else '+'} {abs(value):.7g} × {_factor(name)}"
        for name, value in zip(equation.names[1:], equation.coefficients[1:], strict=True)
    )
    effects = equation.effects if equation.effects and equation.effects.effects.any() else None
    centre = " + the centre's effect" if effects else ""
    intercept = "−" * bool(equation.coefficients[0] < 0) + f"{abs(equation.coefficients[0]):.7g}"
    risk = "Risk = 1 / (1 + exp(−L))"
    if equation.hazard is not None:
        risk = f"Risk by time {cells.exact(equation.hazard.horizon)} = 1 − exp(−exp(L))"
    blocks: list[Block] = [
        Paragraph(f"{risk}, where L = {intercept}{sums}{centre}."),
        Paragraph(" ".join(_definitions(equation))),
    ]
    if effects and equation.centres:
        blocks.append(_centre_block(effects.table(equation.centres)))
    return Section("The equation", blocks)


def _factor(name: str) -> str:
    return f"({name})" if any(sign in name for sign in " +-*/<>=") and "[" not in name else name


def _definitions(equation: Equation) -> list[str]:
    parts = {part.name: part for term in equation.terms for part in term.components}.values()
    found = []
    if any(part.levels for part in parts):
        found.append("A column such as x[a] is 1 where x is a, and 0 elsewhere.")
    if any(len(term.components) > 1 for term in equation.terms):
        found.append("A colon multiplies.")
    if splines := [part for part in parts if part.knots]:
        found.append(
            "For a spline of x with knots t(1) to t(k), the column with j primes is "
            "[P(j) − P(k−1) × (t(k) − t(j)) / (t(k) − t(k−1)) + P(k) × (t(k−1) − t(j)) / "
            "(t(k) − t(k−1))] / (t(k) − t(1))², where P(j) = max(x − t(j), 0)³."
        )
        found += [
            f"The knots of {part.subject} are "
            f"{listing(map(cells.exact, np.array(part.knots)), 10)}."
            for part in splines
        ]
    return found


def _centre_block(effects: pd.DataFrame) -> Block:
    rule = "For any other centre it is 0."
    if len(effects) > _MOST_LISTED_CENTRES:
        return Paragraph(f"The saved model holds the effect of each centre. {rule}")
    columns = [
        cells.number_column("Effect", "estimate", lambda v: cells.fixed(v, 5)),
        cells.interval_column(),
    ]
    return Table(None, effects, columns, "Centre", caption=f"Each centre's effect. {rule}")
