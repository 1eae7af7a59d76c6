"""What a page shows of one model or reference, and the numbers that its script computes with."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Labels = Mapping[str, str]


@dataclass(frozen=True)
class Field:
    """A number to type or, with choices, a list to choose from."""

    name: str
    label: str
    hint: str = ""
    choices: Sequence[tuple[float, str]] = ()  # each one's value and text
    limits: tuple[float, float] | None = None  # outside these, a typed number is flagged
    signed: bool = True  # a phone's keypad for decimals has no minus


@dataclass(frozen=True)
class Form:
    kind: Literal["risk", "centiles"]
    title: str
    fields: Sequence[Field]
    numbers: Mapping[str, Any]
    about: Sequence[str] = field(default_factory=tuple)


def rounded_range(low: float, high: float, outwards: bool) -> tuple[float, float]:
    """By under a hundredth of the span: outwards to blur the data's extremes, or else inwards."""
    if not low < high:
        return low, high
    scale = 10 ** max(0, (2 if outwards else 3) - math.floor(math.log10(high - low)))
    down, up = (math.floor, math.ceil) if outwards else (math.ceil, math.floor)
    # Stata's single-precision 0.1 is 0.100000001, which must not be rounded out to 0.11.
    digits = 3 if outwards else 7
    return down(round(low * scale, digits)) / scale, up(round(high * scale, digits)) / scale


def range_text(limits: tuple[float, float]) -> str:
    return f"{limits[0]:z.15g} to {limits[1]:z.15g}"
