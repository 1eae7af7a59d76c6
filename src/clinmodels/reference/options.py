"""The options of a reference, checked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clinmodels.errors import OptionError, as_list, check_choice, is_number, option, suggestion
from clinmodels.numerics.arrays import Vector
from clinmodels.reference.curves import Model
from clinmodels.reference.penalised import Edf

Limits = tuple[float | None, float | None]
Abnormal = Limits | Mapping[str, Limits] | None
CENTILES: tuple[float, ...] = (3.0, 10.0, 25.0, 50.0, 75.0, 90.0, 97.0)
_MOST_EDF = {1: 40, 2: 15}  # by the number of covariates


@dataclass(frozen=True)
class Settings:
    """How one chart is fitted."""

    edf: Edf
    scale: str | float
    model: Model
    keep_outliers: bool


@dataclass(frozen=True)
class Shown:
    """What tables and figures show unless they are told otherwise."""

    at: Mapping[str, Vector] | None = None
    centiles: tuple[float, ...] = CENTILES
    bands: bool = False


def checked_edf(edf: Any, covariates: int) -> Edf:
    name, most = option("edf", "--edf"), _MOST_EDF[covariates]
    parts = [None] * 3 if edf is None else as_list(edf)
    if len(parts) != 3:
        raise OptionError(
            f"{name} takes three values, for L, M and S, as in "
            f"{option('edf=(3, 8, 4)', '--edf 3,8,4')}; it got {edf!r}."
        )
    table: list[list[Any]] = [
        as_list(part)
        if isinstance(part, Iterable) and not isinstance(part, str)
        else [part] * covariates
        for part in parts
    ]
    for row in table:
        if len(row) != covariates:
            raise OptionError(f"{name} takes one value for each covariate, not {tuple(row)}.")
        for value in row:
            if value is not None and not (is_number(value) and (value == 1 or 2 <= value <= most)):
                raise OptionError(
                    f"Each {name} is 1 (a constant), 2 (a line), more up to {most}, or "
                    f"{option('None', 'auto')} to choose it from the data; not {value!r}."
                )
    return table


def check_scale(scale: Any) -> None:
    name = option("scale", "--scale")
    if not is_number(scale):
        check_choice(name, scale, ("auto", "original", "power", "rescaled"))
    elif not 0.05 <= scale <= 3:
        raise OptionError(f"As a power, {name} must lie between 0.05 and 3, not {scale}.")


def checked_centiles(centiles: Any) -> list[float]:
    values = as_list(centiles)
    if not values or not all(is_number(value) and 0 < value < 100 for value in values):
        raise OptionError(
            f"Centiles must lie between 0 and 100, as in 3, 50, 97; not {centiles!r}."
        )
    return sorted({float(value) for value in values})


def checked_limits(abnormal: Abnormal, measures: Sequence[str]) -> dict[str, Limits]:
    given = abnormal if isinstance(abnormal, Mapping) else dict.fromkeys(measures, abnormal)
    limits: dict[str, Limits] = dict.fromkeys(measures, (None, None))
    for name, pair in given.items():
        if name not in limits:
            raise OptionError(f"There is no measure {name!r}. {suggestion(name, measures)}")
        ends = [None, None] if pair is None else as_list(pair)
        stated = [end for end in ends if end is not None]
        if len(ends) != 2 or (stated and checked_centiles(stated) != stated):
            raise OptionError(
                "The abnormal limits are a lower and a higher centile, either of which may be "
                f"left out, as in {option('abnormal=(None, 97)', '--abnormal-above 97')}."
            )
        below, above = (None if end is None else float(end) for end in ends)
        limits[name] = (below, above)
    return limits
