"""Numbers inside the text of an option."""

import math

from clinmodels.cli.reading import items
from clinmodels.errors import OptionError


def number(text: str, name: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise OptionError(f"{name} has {text!r} where it needs a number.")
    return value


def numbers(options: tuple[str, ...], name: str) -> list[float]:
    return [number(text, name) for text in items(options)]
