"""The band of two covariates that the data cover. It is smooth, and holds no patient's point."""

import numpy as np

from clinmodels.errors import FitError
from clinmodels.numerics.arrays import Mask
from clinmodels.reference.curves import Band, Scale
from clinmodels.reference.options import Settings
from clinmodels.reference.outliers import remote, suspects
from clinmodels.reference.smoothing import ENOUGH_ROWS, Rows, Smooth, smooth, smooth_on_best_scale

_NODES = 101
_USUAL_REACH = 4.0  # in SDs
_STRAYS = 0.001  # the share of rows on each side that may be left beyond the usual reach
_MARGIN = 0.05  # in SDs
_NORMAL = Settings([[None]] * 3, "power", "normal", keep_outliers=True)


def wild_in_second(rows: Rows) -> Mask:
    """The rows whose second covariate is wild for their first, as a height in the wrong unit."""
    suspect = suspects(rows.points[1])
    if suspect.any():
        others = _second_by_first(rows.take(~suspect), None)
        suspect[suspect] = remote(others, *rows.points[:, suspect])
    return suspect


def covered_band(rows: Rows, first: Scale) -> Band:
    """The second covariate's mean by the first, and as many SDs to each side as the rows reach."""
    at = first.spaced(_NODES)
    normal = _second_by_first(rows, first).at(at[None])
    mean, sd = normal.median, normal.value(1.0) - normal.median
    z = (rows.points[1] - np.interp(rows.points[0], at, mean)) / np.interp(rows.points[0], at, sd)
    below, above = (
        min(side.max(), max(_USUAL_REACH, np.quantile(side, 1 - _STRAYS, method="lower"))) + _MARGIN
        for side in (-z, z)
    )
    return Band(*(tuple(v.tolist()) for v in (at, mean - below * sd, mean + above * sd)))


def _second_by_first(rows: Rows, scale: Scale | None) -> Smooth:
    pairs = Rows(rows.points[:1], rows.points[1]).thinned(ENOUGH_ROWS)
    try:
        return smooth(pairs, [scale], _NORMAL) if scale else smooth_on_best_scale(pairs, _NORMAL)
    except FitError:
        raise FitError(
            "The second covariate is fixed by the first, at least over part of its range, so "
            "their effects cannot be told apart. Use one of them."
        ) from None
