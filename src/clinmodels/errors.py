"""The errors that a user can cause, and the words to explain them."""

import difflib
import re
from collections.abc import Iterable
from contextvars import ContextVar
from numbers import Integral, Real
from typing import Any, TypeGuard

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Error(Exception):
    """A mistake in the data or the request. The message names the cause and the remedy."""


class DataError(Error):
    """The data cannot be read, or don't hold what the analysis needs."""


class FormulaError(Error):
    """A formula or a condition is not understood."""


class OptionError(Error):
    """An option has an impossible value, or contradicts another."""


class FitError(Error):
    """The data don't determine the model."""


class SeparationError(FitError):
    """A predictor separates the outcome, so that a coefficient is infinite."""


class OutputError(Error):
    """A file cannot be written."""


class ClusterError(Error):
    """A Dask cluster cannot be reached, or cannot do the work."""


def option(python: str, shell: str) -> str:
    """An option as this user would type it."""
    return shell if on_command_line.get() else python


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def listing(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    """'a, b and c', cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most:,} more"
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def plural(number: int, noun: str, nouns: str = "") -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def quoted(items: Iterable[object], most: int = 6, last: str = "and") -> str:
    return listing((repr(str(item)) for item in items), most, last)


def suggestion(wrong: object, choices: Iterable[object]) -> str:
    """A sentence that offers the nearest choice or, failing that, all of them."""
    names = {str(choice).casefold(): str(choice) for choice in choices}
    close = difflib.get_close_matches(str(wrong).casefold(), names, n=1)
    if close:
        return f"Did you mean {names[close[0]]!r}?"
    return f"Choose from {quoted(names.values(), most=12, last='or')}." if names else ""


def as_given(value: object) -> str:
    """A wrong argument in a message. A table or a column is only named, as it holds patients."""
    text = repr(value)
    bulky = getattr(value, "ndim", 0) or len(text) > 80 or "\n" in text
    return f"this {type(value).__name__}" if bulky else text


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, bool)


def as_list(values: Any) -> list[Any]:
    """An option that takes one value or a list of them."""
    many = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if many else [values]


def several(name: str, values: Any) -> list[Any]:
    """The same, where each must be a name or a number."""
    found = [] if values is None else as_list(values)
    if not all(isinstance(value, str | Real) for value in found):
        raise OptionError(
            f"{name} takes a name or a number, or a list of them, not {as_given(values)}."
        )
    return found


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    allowed = list(choices)
    if not isinstance(value, str) or value not in allowed:
        raise OptionError(f"{name} must be {quoted(allowed, 20, 'or')}, not {as_given(value)}.")


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(
            f"{name} must be a whole number of at least {least}, not {as_given(value)}."
        )
    if most is not None and int(value) > most:
        raise OptionError(f"{name} may be {most:,} at most, not {int(value):,}.")


def check_share(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise OptionError(f"{name} must lie between 0 and 1, not {as_given(value)}.")


def check_flags(**flags: object) -> None:
    """The text "no" would otherwise count as true."""
    for name, value in flags.items():
        if getattr(value, "ndim", 0) or value not in (True, False):
            raise OptionError(f"{name} must be True or False, not {as_given(value)}.")
