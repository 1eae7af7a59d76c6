"""Which observed values go with a column's being missing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from clinmodels.data.variables import Variable
from clinmodels.missing.survey import Survey
from clinmodels.numerics.arrays import Mask, Vector
from clinmodels.numerics.distributions import chi2_p

_LEAST_ROWS = 5  # with and without the gap; with fewer, the chi-square is no guide


def associations(found: Survey) -> pd.DataFrame:
    """The score test of each column's gaps on each other column, strongest first.

    `p_adjusted` is Holm's, over the whole table.
    """
    headings = ["column", "predictor", "n", "statistic", "df", "more_missing"]
    table = pd.DataFrame(list(_tests(found)), columns=headings)
    table["p"] = chi2_p(table["statistic"].to_numpy(float), table["df"].to_numpy(float))
    table = table.sort_values(["p", "statistic"], ascending=[True, False], ignore_index=True)
    holm = np.maximum.accumulate(table["p"].to_numpy() * np.arange(len(table), 0, -1))
    return table.assign(p_adjusted=holm.clip(max=1.0))


def _tests(found: Survey) -> Iterator[tuple[str, str, int, float, int, str]]:
    incomplete = {name: gaps for name, gaps in found.gaps.items() if gaps.any()}
    for variable in found.variables:
        seen = ~found.gaps[variable.name]
        values = found.values[variable.name][seen]
        codes, level = np.unique(values, return_inverse=True)
        for name, gaps in incomplete.items():
            lacking = gaps[seen]
            if len(codes) < 2 or min(lacking.sum(), (~lacking).sum()) < _LEAST_ROWS:
                continue
            if variable.levels is None:
                yield name, variable.name, len(values), *_trend(values, lacking)
            else:
                yield name, variable.name, len(values), *_pearson(variable, codes, level, lacking)


def _trend(values: Vector, lacking: Mask) -> tuple[float, int, str]:
    correlation = np.corrcoef(values, lacking)[0, 1]
    return len(values) * correlation**2, 1, "higher" if correlation > 0 else "lower"


def _pearson(
    variable: Variable, codes: Vector, level: Vector, lacking: Mask
) -> tuple[float, int, str]:
    sizes, share = np.bincount(level), lacking.mean()
    residuals = (np.bincount(level, lacking) - sizes * share) / np.sqrt(sizes * share * (1 - share))
    return residuals @ residuals, len(sizes) - 1, variable.level_of(codes[residuals.argmax()])
