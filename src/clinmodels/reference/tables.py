"""Tables of L, M, S and centiles, in the layout that `read_reference` reads back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from clinmodels.errors import OptionError, check_choice
from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.reference.charts import Atlas, Chart
from clinmodels.reference.curves import Curves, Grid

_MOST_ROWS = 1_000_000
_MOST_PIECES = 4096  # into which a step is cut, where the curves bend fast
_TOLERANCE = 0.01  # in z, of a straight line between two rows


def centile_table(atlas: Atlas, at: Any, centiles: Sequence[float], steps: int = 0) -> pd.DataFrame:
    """Points outside a chart's region are left out. `steps` asks for a short table to print."""
    names = atlas.names
    given, parts = given_values(at, names), []
    for each, chart in atlas.chosen():
        axes = [
            given[name] if name in given else _usual_values(chart.curves, place, steps)
            for place, name in enumerate(names)
        ]
        if np.prod([float(len(axis)) for axis in axes]) > _MOST_ROWS:
            raise OptionError(f"A table has at most {_MOST_ROWS:,} rows. Ask for fewer values.")
        points = mesh(axes)
        if steps and len(names) == 2 and names[1] not in given:
            points = _typical_pairs(chart.curves, axes[0])
        part = _rows(chart, points[:, chart.curves.covers(points)], names, centiles)
        if atlas.by is not None:
            part.insert(0, atlas.by.name, chart.group, allow_duplicates=True)
        part.insert(0, "measure", each.name, allow_duplicates=True)
        if part.columns.has_duplicates:
            clash = part.columns[part.columns.duplicated()][0]
            raise OptionError(f"The table has a column {clash!r} of its own. Rename the data's.")
        parts.append(part)
    table = pd.concat(parts, ignore_index=True)
    if table.empty and given:
        raise OptionError(f"None of these values of {' and '.join(given)} lies on the chart.")
    return table


def given_values(at: Any, names: Sequence[str]) -> dict[str, Vector]:
    """Values of the first covariate, or a mapping from covariates to theirs."""
    given = {} if at is None else at if isinstance(at, Mapping) else {names[0]: at}
    values = {}
    for name, wanted in given.items():
        check_choice("The covariate", name, names)
        try:
            values[name] = np.asarray(wanted, float).ravel()
        except (TypeError, ValueError):
            raise OptionError(f"The values of {name!r} must be numbers, not {wanted!r}.") from None
    return values


def mesh(axes: Sequence[Vector]) -> Matrix:
    return np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])


def round_values(low: float, high: float, most: int) -> Vector:
    """The multiples in this range of 1, 2 or 5 times a power of ten, in at most so many steps."""
    digits = 1 - int(np.floor(np.log10((high - low) / most)))
    step = next(s for s in np.array([10, 20, 50, 100]) / 10.0**digits if s * most >= high - low)
    multiples = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1)
    return (multiples * step).round(digits) + 0.0


def _usual_values(curves: Curves, place: int, steps: int) -> Vector:
    low, high = curves.ranges[place]
    if steps:
        return round_values(low, high, steps)
    if isinstance(curves, Grid):
        return np.array(curves.nodes[place])
    if len(curves.ranges) == 2:
        return round_values(low, high, 50)
    return _refined(curves, np.union1d(round_values(low, high, 50), [low, high]))


def _typical_pairs(curves: Curves, firsts: Vector) -> Matrix:
    """For each of these, round values of the second covariate in the middle half of its band."""
    seconds, pairs = curves.spaced(1, 400), [np.empty((2, 0))]
    for first in firsts[:, None]:
        inside = seconds[curves.covers(mesh([first, seconds]))]
        if len(inside) > 1:
            low, high = np.quantile(inside, [0.25, 0.75])
            pairs.append(mesh([first, round_values(low, high, 5)]))
    return np.hstack(pairs)


def _refined(curves: Curves, values: Vector) -> Vector:
    """Add round values wherever a line between two rows would stray from the centiles."""
    for _ in range(int(np.log2(_MOST_PIECES))):
        ends = curves.at(values[None])
        middle = curves.at((values[None, :-1] + values[None, 1:]) / 2)
        outer = ends.value(np.array([[-2.0], [0.0], [2.0]]))
        stray = np.abs(middle.z((outer[:, :-1] + outer[:, 1:]) / 2) - [[-2], [0], [2]]) > _TOLERANCE
        rough = np.flatnonzero(stray.any(axis=0))
        if not rough.size:
            break
        added = [round_values(values[place], values[place + 1], 5) for place in rough]
        values = np.union1d(values, np.concatenate(added).clip(values[0], values[-1]))
    return values


def _rows(
    chart: Chart, points: Matrix, names: Sequence[str], centiles: Sequence[float]
) -> pd.DataFrame:
    found = chart.curves.at(points)
    columns = found.columns() | {f"P{c:g}": found.value(special.ndtri(c / 100)) for c in centiles}
    return pd.DataFrame(np.array([*points, *columns.values()]).T, columns=[*names, *columns])
