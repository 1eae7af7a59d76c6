"""A user's m analyses as checked arrays, matched by name where they have names."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.errors import DataError, quoted
from clinmodels.numerics.arrays import Batch, Matrix, diagonals


def read_analyses(estimates: Any, variances: Any) -> tuple[list[str], Matrix, Batch]:
    """The k names, (m, k) estimates, and (m, k) variances or (m, k, k) covariances."""
    first, second = _each(estimates, "estimates"), _each(variances, "variances")
    if len(first) < 2 or len(first) != len(second):
        raise DataError(
            "Pooling needs the estimates and variances of the same two or more imputations, not "
            f"{len(first)} and {len(second)}."
        )
    names = _names(first[0])
    values, spreads = _stack(first, names, "estimates"), _stack(second, names, "variances")
    if values.ndim == 1:
        names, values = ["estimate"], values[:, None]
    m, k = values.shape[:2]
    spreads = spreads[:, None] if spreads.ndim == 1 else spreads
    if values.ndim > 2 or not k or spreads.shape not in ((m, k), (m, k, k)):
        raise DataError(
            f"The estimates have shape {values.shape} and the variances {spreads.shape}. Give "
            "m × k estimates, with m × k variances or m covariance matrices."
        )
    if ((spreads if spreads.ndim == 2 else diagonals(spreads)) < 0).any():
        raise DataError("A variance is negative. Give the squares of the standard errors.")
    if spreads.ndim == 3:
        scale = np.sqrt(diagonals(spreads)[:, :, None] * diagonals(spreads)[:, None, :])
        if (np.abs(spreads - spreads.mT) > 1e-4 * scale).any():
            raise DataError("A covariance matrix is not symmetric. Give both of its triangles.")
    return [str(name) for name in names or range(k)], values, spreads


def _each(given: Any, what: str) -> list[Any]:
    if isinstance(given, pd.DataFrame):
        return [row for _, row in given.iterrows()]
    if isinstance(given, str | Mapping) or not np.iterable(given):
        raise DataError(f"The {what} must be a list with an entry for each imputation.")
    return [pd.Series(entry) if isinstance(entry, Mapping) else entry for entry in given]


def _names(entry: Any) -> list[Any] | None:
    return list(entry.index) if isinstance(entry, pd.Series | pd.DataFrame) else None


def _stack(entries: list[Any], names: list[Any] | None, what: str) -> Batch:
    for place, entry in enumerate(entries):
        own = _names(entry)
        if names is None or own is None or own in (names, list(range(len(names)))):
            continue
        if differing := set(own).symmetric_difference(names):
            raise DataError(
                f"The {what} of imputation {place + 1} don't have the same names as the first "
                f"estimates: {quoted(sorted(map(str, differing)))}. Fit one model to every data "
                "set."
            )
        entries[place] = entry.loc[names] if entry.ndim == 1 else entry.loc[names, names]
    try:
        stacked = np.array([np.asarray(entry, float) for entry in entries])
    except (TypeError, ValueError):
        raise DataError(f"The {what} must be numbers, as many for each imputation.") from None
    if not np.isfinite(stacked).all():
        place = np.argwhere(~np.isfinite(stacked))[0, 0]
        raise DataError(f"The {what} of imputation {place + 1} are not all finite. Check its fit.")
    return stacked
