"""A formula's outcomes and terms, before any data have fixed their levels and knots."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from clinmodels.data.expressions import Expression
from clinmodels.data.syntax import Source, translate_operators
from clinmodels.data.tables import column_name
from clinmodels.data.variables import Variable
from clinmodels.errors import FormulaError, option

_EXAMPLE = "as in 'died ~ age + sex'"
_MOST_TERMS = 2000


@dataclass(frozen=True)
class Part:
    """A column, a calculation, C() or rcs(): a term alone, or one side of an interaction."""

    name: str
    expression: Expression
    categorical: bool = False  # written as C()
    reference: str | float | None = None
    spline: int | tuple[float, ...] | None = None  # the number of knots, or the knots
    subject: str = ""  # what C() or rcs() was applied to

    def bound(self, variables: Mapping[str, Variable]) -> "Part":
        return replace(self, expression=self.expression.bind(variables))


@dataclass(frozen=True)
class Formula:
    text: str
    outcomes: tuple[Part, ...]
    terms: tuple[tuple[Part, ...], ...]  # main effects first, as in R
    time: Part | None = None  # of Surv(time, status), whose status is then the one outcome

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the terms use."""
        names = (name for term in self.terms for part in term for name in part.expression.columns)
        return tuple(dict.fromkeys(names))


def parse_formula(text: str, data: pd.DataFrame | None = None) -> Formula:
    """With data, names take the table's spelling and a dot stands for all the other columns."""
    source = Source(text, str if data is None else partial(column_name, data))
    left, tilde, right = source.masked.partition("~")
    if not (left.strip() and tilde and right.strip()):
        raise FormulaError(f"A formula is an outcome, a ~ and the predictors, {_EXAMPLE}.")
    calls: dict[str, str] = {}
    sides = [calls.get(codes[0], codes[0]) for codes in _expand(source, _lift(left, calls))]
    survival = _survival(source, sides)
    outcomes = survival or [_part(source, calls, code) for code in sides]
    if not outcomes:
        raise FormulaError(f"The formula names no outcome before its ~, {_EXAMPLE}.")
    used = {name for outcome in outcomes for name in outcome.expression.columns}
    right = _lift(right, calls)
    if data is not None:
        others = [source.placeholder("column", str(c)) for c in data.columns if str(c) not in used]
        right = re.sub(r"(?<![\w.])\.(?![\w.])", f"({' + '.join(others) or 1})", right)
    _check_meant(source, calls, right)
    terms = [[_part(source, calls, code) for code in codes] for codes in _expand(source, right)]
    time = outcomes.pop(0) if survival else None
    formula = Formula(text, tuple(outcomes), tuple(map(tuple, sorted(terms, key=len))), time)
    if repeated := sorted(used & set(formula.columns)):
        raise FormulaError(f"Column {repeated[0]!r} is both the outcome and a predictor.")
    return formula


def _survival(source: Source, outcomes: list[str]) -> list[Part]:
    """The time and the status, if the outcome is Surv(time, status)."""
    match [source.tree(code) for code in outcomes]:
        case [ast.Call(ast.Name("Surv"), [time, status], [])]:
            return [_plain_part(source, time), _plain_part(source, status)]
        case [ast.Call(ast.Name("Surv"))]:
            raise FormulaError("Surv() takes a time and a status, as in Surv(years, died).")
    return []


def _lift(side: str, calls: dict[str, str]) -> str:
    """Swap each outermost call for a name, which leaves formulaic only the algebra of terms."""
    done = ""
    while found := re.search(r"\w[\w.]* ?\(", side):
        depth, end = 1, found.end()
        while depth and end < len(side):
            depth += {"(": 1, ")": -1}.get(side[end], 0)
            end += 1
        call = side[found.start() : end]
        same = (name for name, known in calls.items() if known.split() == call.split())
        name = next(same, f"call{len(calls)}")
        calls[name] = call
        done, side = f"{done}{side[: found.start()]} {name} ", side[end:]
    return done + side


def _check_meant(source: Source, calls: dict[str, str], side: str) -> None:
    """Refuse arithmetic that the algebra of terms would drop: to it, age^2 is age."""

    def typed(code: str) -> str:
        return _name(source, source.tree(calls.get(code, code)))

    term = r"\b(_\d+_|call\d+)\b"
    for square in (rf"{term} *(\^|\*\*)", rf"\( *{term} *\) *(\^|\*\*)", rf"{term} *[*:] *\1\b"):
        if found := re.search(square, side):
            raise FormulaError(f"Put a power inside I(), as in I({typed(found[1])}**2).")
    uses = Counter(re.findall(term, side))
    if absent := [code for code in re.findall(rf"- *{term}", side) if uses[code] == 1]:
        raise FormulaError(
            f"A minus takes a term out, but {typed(absent[0])} is not in the formula. Put a "
            "difference inside I(), as in I(a - b)."
        )
    if "|" in side:
        raise FormulaError(
            "A formula has no |. For an intercept per centre, use "
            f"{option('cluster=', '--cluster')}."
        )


def _expand(source: Source, side: str) -> list[list[str]]:
    """Multiply out one side of the formula."""
    from formulaic.parser import DefaultFormulaParser

    unclear = FormulaError(
        f"Cannot make sense of the formula '{source.text}'. Join terms with + or *, {_EXAMPLE}; "
        "put arithmetic inside I(), and backticks round a name with spaces or signs in it."
    )
    if re.search(r"[^\w\s+\-*:/^()]", side):
        raise unclear
    _check_size(side)
    try:
        terms: Any = DefaultFormulaParser(feature_flags=set()).get_terms(side)
        expanded = [[factor.expr for factor in term.factors] for term in terms]
    except Exception:  # formulaic lets many kinds of exception escape from odd input
        raise unclear from None
    if ["1"] not in expanded:
        raise FormulaError("A model always has an intercept: take the 0 or -1 out of the formula.")
    if any(code[0].isdigit() for codes in expanded if codes != ["1"] for code in codes):
        raise unclear
    return [codes for codes in expanded if codes != ["1"]]


def _check_size(side: str) -> None:
    """Refuse a product that would multiply out to a vast number of terms, before it does."""

    def most_terms(node: ast.expr) -> float:
        total = 0.0
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            total, node = total + most_terms(node.right), node.left
        match node:
            case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))):
                return total + most_terms(left) ** min(power, 30) / 2
            case ast.BinOp(left, ast.MatMult(), right):
                return total + most_terms(left) * most_terms(right)
            case ast.BinOp(left, _, right):
                return total + (most_terms(left) + 1) * (most_terms(right) + 1) - 1
            case ast.UnaryOp(_, operand):
                return total + most_terms(operand)
        return total + 1

    code = translate_operators(side.replace(":", "@")).strip()
    try:
        size = most_terms(ast.parse(code, mode="eval").body)
    except SyntaxError:
        return  # formulaic's turn to object
    except (RecursionError, MemoryError, OverflowError):
        size = float("inf")
    if size > _MOST_TERMS:
        raise FormulaError(f"The formula multiplies out to more than {_MOST_TERMS:,} terms.")


def _part(source: Source, calls: dict[str, str], code: str) -> Part:
    node = source.tree(calls.get(code, code))
    match node:
        case ast.Call(ast.Name("C"), [subject, *rest], keywords):
            part = _plain_part(source, subject)
            level = _setting(source, "C", "ref", rest, keywords)
            if level is not None and (len(level) != 1 or level[0].kind not in ("text", "number")):
                raise FormulaError('Put the reference level in quotes, as in C(x, ref="none").')
            return replace(part, categorical=True, reference=level[0].value if level else None)
        case ast.Call(ast.Name("rcs"), [subject, *rest], keywords):
            part = _plain_part(source, subject)
            knots = _knots(_setting(source, "rcs", "knots", rest, keywords))
            return replace(part, name=_name(source, node), spline=knots)
    return _plain_part(source, node)


def _plain_part(source: Source, node: ast.expr) -> Part:
    expression = source.expression(node)
    if not expression.columns:
        raise FormulaError(f"The term '{_name(source, node)}' uses no column.")
    name = expression.column if isinstance(node, ast.Name) else None
    name = _name(source, node) if name is None else name
    return Part(name, expression, subject=name)


def _name(source: Source, node: ast.expr) -> str:
    return source.unmask(ast.unparse(node).replace(" ** ", "**"))


def _setting(
    source: Source, function: str, name: str, rest: list[ast.expr], keywords: list[ast.keyword]
) -> list[Expression] | None:
    """The values of a call's one optional argument."""
    given = [*rest, *(keyword.value for keyword in keywords)]
    if len(given) > 1 or any(keyword.arg != name for keyword in keywords):
        raise FormulaError(f"{function}() takes a column and, optionally, {name}=.")
    match given:
        case []:
            return None
        case [ast.List(items) | ast.Tuple(items) | ast.Call(ast.Name("c"), items)]:
            return [source.expression(item) for item in items]
    return [source.expression(given[0])]


def _knots(setting: list[Expression] | None) -> int | tuple[float, ...]:
    if setting is None:
        return 5  # as in rms
    if all(item.kind == "number" for item in setting):
        numbers = sorted(float(item.value) for item in setting)
        if len(numbers) == 1 and numbers[0] in range(3, 11):
            return int(numbers[0])
        if len(set(numbers)) == len(numbers) >= 3:
            return tuple(numbers)
    raise FormulaError(
        "rcs() takes a number of knots from 3 to 10, as in rcs(age, 4), or three or more different "
        "knots, as in rcs(age, [30, 50, 70])."
    )
