"""From typed text to expressions, by one walk over Python's syntax tree with a closed list."""

import ast
import re
import warnings
from collections.abc import Callable
from itertools import pairwise
from types import EllipsisType

from clinmodels.data.expressions import Expression, chain, number
from clinmodels.data.numerals import LONGEST_EXACT
from clinmodels.errors import DataError, FormulaError, suggestion

MOST_CHARACTERS = 20_000
_MOST_DEPTH = 90  # a saved model spends two levels of JSON on each, and pydantic reads 200

_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')
      | `(?P<quoted>[^`]+)`
      | (?P<date>(?:(?:19|20)\d\d[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d)(?![\w.]))
      | (?P<code>0[0-9]++(?![\w.]))
      | (?P<among>%in%)
      | (?P<number>(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?!\w))
      | (?P<name>\w[\w.]*)(?P<call>\s*\()?
      | (?P<open>["'`\#\\])""",
    re.VERBOSE,
)
_WORDS = {"and", "or", "not", "in", "AND", "OR", "NOT", "IN"}
_CONSTANTS = {"True": "1", "TRUE": "1", "False": "0", "FALSE": "0"}
_KEYWORD = re.compile(r"(ref|knots)\s*=(?!=)")
# Stata's and R's operators. In Python, & and | would bind more tightly than a comparison.
_FOREIGN = {
    r"&&?": " and ",
    r"\|\|?": " or ",
    r"~=|<>": "!=",
    r"!(?!=)": " not ",
    r"\^": "**",
    r"(?<![\w.])\.(?![\w.])": " ... ",  # Stata's missing value
    r"(?<![=!<>])(?<!ref)(?<!knots)=(?!=)": "==",
}
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "negative",
}
_FUNCTIONS = ("I", "log", "log2", "log10", "exp", "sqrt", "abs", "min", "max", "missing")
_INSTEAD = {
    "C(x)": ("factor", "as.factor", "relevel"),
    "log(x)": ("ln",),
    "rcs(x, 4), or x + I(x**2)": ("poly", "pol", "ns", "bs", "s", "cr"),
    "x in (1, 2, 3)": ("inlist",),
    "18 <= x <= 65": ("inrange", "between"),
    "x >= '2020-01-31'": ("year", "td", "date", "as.Date", "mdy"),
}
_UNSUPPORTED = {
    **dict.fromkeys(
        ("strata", "strat"),
        "A Cox model has one baseline hazard: enter the column as a predictor, or fit a model to "
        "each stratum.",
    ),
    **dict.fromkeys(("cluster", "frailty"), "Name the centres with cluster= or --cluster."),
    "offset": "Every term gets a coefficient: enter the column as a predictor.",
    "tt": "An effect cannot change with time.",
}


class Source:
    """Typed text, with each column name and string swapped for a plain placeholder.

    Parsers then never meet `bdi.2m`, `class` or a name with spaces. `resolve` gives a name's
    proper spelling, or raises.
    """

    def __init__(self, text: object, resolve: Callable[[str], str]) -> None:
        if not isinstance(text, str):
            raise FormulaError(f"A formula or condition must be text, not {type(text).__name__}.")
        if len(text) > MOST_CHARACTERS:
            raise FormulaError(f"A formula may have {MOST_CHARACTERS:,} characters at most.")
        self.text = text
        self._resolve = resolve
        self._leaves: dict[Expression, str] = {}
        straight = text.translate(str.maketrans("“”„‘’−", '"""\'\'-'))
        masked = " ".join(_TOKEN.sub(self._mask, straight).split())
        self.masked = re.sub(r"(ref|knots) =", r"\1=", masked)

    def placeholder(self, kind: str, value: str) -> str:
        return self._leaves.setdefault(Expression(kind, value=value), f"_{len(self._leaves)}_")

    def unmask(self, code: str) -> str:
        """Masked text as a user would write it."""
        return re.sub(r"_\d+_", lambda found: _written(self._leaf(found[0])), code)

    def tree(self, code: str) -> ast.expr:
        """Parse the masked text, or a part of it."""
        try:
            with warnings.catch_warnings(action="error"):
                return ast.parse(translate_operators(code).strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise FormulaError(
                f"Cannot make sense of '{self.unmask(code)}'. Check its brackets and operators, "
                "and put backticks round a name with spaces or signs in it."
            ) from None

    def expression(self, node: ast.expr, depth: int = 0) -> Expression:
        if depth > _MOST_DEPTH:
            raise FormulaError(
                f"An expression may nest {_MOST_DEPTH} operations at most. Put brackets round the "
                f"parts of a long sum."
            )

        def walk(*nodes: ast.expr) -> list[Expression]:
            return [self.expression(part, depth + len(nodes).bit_length()) for part in nodes]

        match node:
            case ast.Name(name) if name in self._leaves.values():
                return self._leaf(name)
            case ast.Constant(int() as value) if value > LONGEST_EXACT:
                raise FormulaError("A number of 16 digits or more is not exact. Put it in quotes.")
            case ast.Constant(int() | float() as value) if abs(value) < 1e300:
                return number(float(value))
            case ast.UnaryOp(ast.USub(), ast.Constant() as constant):
                return number(-float(walk(constant)[0].value))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return Expression(_OPERATORS[type(operator)], tuple(walk(operand)))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return chain(_OPERATORS[type(operator)], walk(left) + walk(right))
            case ast.BoolOp(operator, values):
                return chain(_OPERATORS[type(operator)], walk(*values))
            case ast.Compare(left, [ast.Eq() | ast.GtE()], [ast.Constant(EllipsisType())]):
                return Expression("missing", tuple(walk(left)))
            case ast.Compare(left, [ast.NotEq() | ast.Lt()], [ast.Constant(EllipsisType())]):
                return Expression("not", (Expression("missing", tuple(walk(left))),))
            case ast.Compare(left, [ast.In() | ast.NotIn() as test], [ast.Constant() as one]):
                return self.expression(ast.Compare(left, [test], [ast.List([one])]), depth)
            case ast.Compare(left, [ast.In() | ast.NotIn() as test], [ast.Name(name) as one]) if (
                self._leaf(name).kind == "text"
            ):
                return self.expression(ast.Compare(left, [test], [ast.List([one])]), depth)
            case ast.Compare(
                left,
                [ast.In() | ast.NotIn() as test],
                [ast.Tuple(items) | ast.List(items) | ast.Call(ast.Name("c"), items, [])],
            ) if items:
                subject, *choices = walk(left, *items)
                _check_repeatable(subject)
                among = chain("or", [chain("==", [subject, choice]) for choice in choices])
                return among if isinstance(test, ast.In) else Expression("not", (among,))
            case ast.Compare(left, tests, rights) if all(type(t) in _OPERATORS for t in tests):
                sides = walk(left, *rights)
                _check_repeatable(*sides[1:-1])
                pairs = zip(tests, pairwise(sides), strict=True)
                return chain("and", [Expression(_OPERATORS[type(t)], pair) for t, pair in pairs])
            case ast.Call(ast.Name(function), arguments, []):
                return self._call(function, walk(*arguments))
        raise FormulaError(f"'{self.unmask(ast.unparse(node))}' is not something we can compute.")

    def _call(self, function: str, arguments: list[Expression]) -> Expression:
        if function in ("C", "rcs"):
            raise FormulaError(f"{function}() must stand as a term of its own in a formula.")
        if function in _UNSUPPORTED:
            raise FormulaError(f"{function}() is not supported. {_UNSUPPORTED[function]}")
        if function not in _FUNCTIONS:
            advice = suggestion(function, ("C", "rcs", *_FUNCTIONS))
            raise FormulaError(f"There is no function {self.unmask(function)!r}. {advice}")
        if function in ("min", "max"):
            if len(arguments) < 2:
                raise FormulaError(
                    f"{function}() takes two or more values, as in {function}(x, 1)."
                )
            return chain(function, arguments)
        if len(arguments) != 1:
            raise FormulaError(f"{function}() takes one value.")
        return arguments[0] if function == "I" else Expression(function, tuple(arguments))

    def _leaf(self, placeholder: str) -> Expression:
        found = (leaf for leaf, name in self._leaves.items() if name == placeholder)
        return next(found, Expression("column", value=placeholder))

    def _mask(self, token: re.Match[str]) -> str:
        name = token["name"]
        if token["open"]:
            advice = " Write an interaction as a*b or a:b." if token["open"] == "#" else ""
            raise FormulaError(f"There is a stray {token['open']} in '{self.text}'.{advice}")
        if token["text"]:
            return f" {self.placeholder('text', token['text'][1:-1])} "
        if token["date"] or token["code"]:  # 2020-01-31 is no subtraction, and 001 is not 1
            return f" {self.placeholder('text', token[0])} "
        if token["among"]:
            return " in "
        if token["call"] and name == "is.na":
            return "missing("
        if token["call"] and (ours := [form for form in _INSTEAD if name in _INSTEAD[form]]):
            raise FormulaError(f"There is no function {name!r}. Write it as in {ours[0]}.")
        if token["call"] and re.search(r"_\d+_", name):  # which would pass for a placeholder
            raise FormulaError(f"There is no function {name!r}.")
        if name in _WORDS:
            return token[0].lower()
        if token["number"] or token["call"]:
            return token[0]
        if name and _KEYWORD.match(token.string, token.start()) and self._in_call(token):
            return token[0]
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        return f" {self.placeholder('column', self._column(token['quoted'] or name))} "

    def _column(self, name: str) -> str:
        try:
            return self._resolve(name)
        except DataError:
            if stata := re.fullmatch(r"([ic])\.(.+)", name):
                ours = f"C({stata[2]})" if stata[1] == "i" else stata[2]
                raise FormulaError(f"Stata's {name} is written {ours} here.") from None
            raise

    @staticmethod
    def _in_call(token: re.Match[str]) -> bool:
        return token.string[: token.start()].rstrip().endswith(",")


def _check_repeatable(*parts: Expression) -> None:
    """What is compared several times must hold no such comparison, or the work would multiply."""
    for part in parts:
        if part.kind in ("and", "or"):
            raise FormulaError("A list or a range takes a value to compare, not a condition.")
        _check_repeatable(*part.operands)


def translate_operators(code: str) -> str:
    for foreign, ours in _FOREIGN.items():
        code = re.sub(foreign, ours, code)
    return code


def _written(leaf: Expression) -> str:
    if leaf.kind == "text":
        return f"'{leaf.value}'" if '"' in str(leaf.value) else f'"{leaf.value}"'
    name = str(leaf.value)
    plain = re.fullmatch(r"[^\W\d][\w.]*", name) and name not in {*_WORDS, *_CONSTANTS}
    return name if plain else f"`{name}`"
