"""The options that the verbs of reference charts share."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from clinmodels.cli.numbers import number, numbers
from clinmodels.errors import OptionError

_MOST_STEPS = 1_000_000


@Parameter(name="*", group=Group.create_ordered("Abnormal limits"))
@dataclass(frozen=True)
class Limits:
    abnormal_below: float | None = None
    """The centile below which a value is abnormal, such as 3."""
    abnormal_above: float | None = None
    """The centile above which a value is abnormal, such as 97."""

    @property
    def pair(self) -> tuple[float | None, float | None] | None:
        ends = (self.abnormal_below, self.abnormal_above)
        return None if ends == (None, None) else ends


@Parameter(name="*", group=Group.create_ordered("Tables and charts"))
@dataclass(frozen=True)
class Showing:
    centiles: tuple[str, ...] = ()
    """The centiles to show, with commas between (3,10,25,50,75,90,97)."""
    at: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = ()
    """A covariate's values in tables, as in age=2,5,10 or age=2:18:0.5 (from, to, step)."""
    bands: bool = False
    """Add each centile's 95% limits to the chart and to --out."""

    def options(self) -> dict[str, Any]:
        """For `Reference.showing`."""
        named = [text.rpartition("=") for text in self.at]
        at = {name.strip(): _values(values) for name, _, values in named}
        if len(at) < len(named) or ("" in at and len(at) > 1):
            raise OptionError("Give --at once for each covariate, by name: --at age=2,5,10.")
        options: dict[str, Any] = {"at": at.get("", at or None), "bands": self.bands}
        if self.centiles:
            options["centiles"] = numbers(self.centiles, "--centiles")
        return options


DEFAULT_LIMITS = Limits()
DEFAULT_SHOWING = Showing()


def _values(text: str) -> list[float]:
    values = []
    for part in text.split(","):
        match [number(piece, "--at") for piece in part.split(":")]:
            case [value]:
                values.append(value)
            case [first, last, step] if step > 0 and 0 <= (last - first) / step < _MOST_STEPS:
                steps = range(int((last - first) / step + 1e-9) + 1)
                values += [round(first + count * step, 10) for count in steps]
            case _:
                raise OptionError(
                    "A range in --at is from:to:step, as in 2:18:0.5, with at most "
                    f"{_MOST_STEPS:,} steps upwards; not {part!r}."
                )
    return values
