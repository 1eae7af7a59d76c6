"""Arithmetic and conditions on columns, held as data. Nothing here is ever passed to `eval`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from clinmodels.data.cells import level_name
from clinmodels.data.variables import Variable
from clinmodels.errors import FormulaError, quoted
from clinmodels.numerics.arrays import Batch

Values = Mapping[str, Batch]


def _comparison(test: np.ufunc) -> Callable[[Batch, Batch], Batch]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, test(a, b))


def _truth(a: Batch) -> Batch:
    return np.abs(np.sign(a))


def _both(a: Batch, b: Batch) -> Batch:
    """False if either is false, even where the other is missing."""
    return np.where((a == 0) | (b == 0), 0.0, _truth(a) * _truth(b))


OPERATIONS: dict[str, Callable[..., Batch]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "and": _both,
    "or": lambda a, b: 1 - _both(1 - _truth(a), 1 - _truth(b)),
    "not": lambda a: 1 - _truth(a),
    "negative": np.negative,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "missing": lambda a: np.isnan(a).astype(float),
}


@dataclass(frozen=True)
class Expression:
    """A leaf ('column', 'number' or 'text', with its value), or one of `OPERATIONS`."""

    kind: str
    operands: tuple["Expression", ...] = ()
    value: str | float = ""

    @property
    def column(self) -> str | None:
        """The name, if this is just a column."""
        return str(self.value) if self.kind == "column" else None

    @property
    def columns(self) -> tuple[str, ...]:
        if self.column is not None:
            return (self.column,)
        return tuple(dict.fromkeys(name for part in self.operands for name in part.columns))

    def evaluate(self, values: Values) -> Batch:
        """The values may have any shape. What cannot be computed is NaN or infinite."""
        if self.column is not None:
            return values[self.column]
        if self.kind == "number":
            return np.asarray(self.value, float)
        with np.errstate(all="ignore"):
            return OPERATIONS[self.kind](*(part.evaluate(values) for part in self.operands))

    def bind(self, variables: Mapping[str, Variable]) -> "Expression":
        """With each named level replaced by its code, so that only numbers are left."""
        if self.kind == "text":
            raise FormulaError(
                f"The text {self.value!r} can only be compared with a column by == or != or, if it "
                "is a date, with a column of dates."
            )
        if not self.operands or (self.kind == "missing" and self.operands[0].column is not None):
            return self
        if self.kind in ("==", "!="):
            for subject, other in (self.operands, self.operands[::-1]):
                if subject.column is not None and other.kind in ("text", "number"):
                    code = _code(variables[subject.column], other)
                    return Expression(self.kind, (subject, number(code)))
        for part in self.operands:
            check_numeric(part, variables)
        return Expression(self.kind, tuple(part.bind(variables) for part in self.operands))


def number(value: float) -> Expression:
    return Expression("number", value=value)


def chain(kind: str, parts: list[Expression]) -> Expression:
    """A two-sided operation on all the parts, by halves, so that a long list nests little."""
    if len(parts) == 1:
        return parts[0]
    half = (len(parts) + 1) // 2
    return Expression(kind, (chain(kind, parts[:half]), chain(kind, parts[half:])))


def check_numeric(expression: Expression, variables: Mapping[str, Variable]) -> None:
    """Categories have no arithmetic, unless the user gave them codes."""
    variable = variables[expression.column] if expression.column is not None else None
    if variable is not None and variable.levels and not variable.coded:
        raise FormulaError(
            f"Column {variable.name!r} holds categories ({quoted(variable.levels, most=4)}), so it "
            f"can only be compared with one, as in {variable.name} == {variable.levels[0]!r}."
        )


def _code(variable: Variable, constant: Expression) -> float:
    if variable.levels is None:
        try:
            return float(constant.value)
        except ValueError:
            raise FormulaError(
                f"Column {variable.name!r} holds numbers, so it never equals {constant.value!r}."
            ) from None
    if constant.kind == "number" and variable.coded and constant.value in variable.codes:
        label, meant = level_name(constant.value), variable.level_of(float(constant.value))
        if label in variable.levels and label != meant:
            raise FormulaError(
                f"In column {variable.name!r}, {label} is both a label and the code of {meant!r}. "
                f"Put the label in quotes: {label!r} or {meant!r}."
            )
        return float(constant.value)
    return variable.code_of(constant.value)
