"""Rubin's rules for the user's own analyses."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Block, Document, Fact, Facts, Section, Table
from clinmodels.document.result import Result, view
from clinmodels.errors import DataError, OptionError, suggestion
from clinmodels.missing.analyses import read_analyses
from clinmodels.missing.imputers import column_names
from clinmodels.numerics.arrays import Batch, Matrix, diagonals, ratio
from clinmodels.numerics.rubin import d1, rubin


def pool(estimates: Any, variances: Any, df_complete: float = np.inf) -> "PooledEstimates":
    """Combine the same analysis of m imputed data sets.

    Each of the m `estimates` is a number, or several (a list or a Series). The `variances` are the
    squared standard errors or, for a joint test, the covariance matrices. `df_complete` is the
    residual df that the analysis would have with no gaps.

    >>> cm.pool([13, 14, 15, 16, 17], [3, 4, 5, 6, 7]).table
    """
    if not isinstance(df_complete, Real) or not float(df_complete) > 0:
        raise OptionError(f"df_complete must be a positive number, not {df_complete!r}.")
    return PooledEstimates(*read_analyses(estimates, variances), float(df_complete))


@dataclass(frozen=True, repr=False, eq=False)
class PooledEstimates(Result):
    """Estimates whose standard errors allow for the gaps."""

    _names: Sequence[str]
    _estimates: Matrix
    _variances: Batch
    df_complete: float

    @property
    def m(self) -> int:
        return len(self._estimates)

    @view
    def table(self) -> pd.DataFrame:
        """A row for each parameter: `estimate`, `se`, `lower`, `upper`, `df`, `p`, the variances
        `within`, `between` and `total`, `relative_increase`, `missing_share` (lambda),
        `missing_information` (gamma) and `relative_efficiency`."""
        variances = self._variances if self._variances.ndim == 2 else diagonals(self._variances)
        pooled = rubin(self._estimates, variances, self.df_complete)
        lower, upper = pooled.limits
        columns = {
            "estimate": pooled.estimate,
            "se": pooled.se,
            "lower": lower,
            "upper": upper,
            "df": pooled.df,
            "p": pooled.p,
            "within": pooled.within,
            "between": pooled.between,
            "total": pooled.total,
            "relative_increase": ratio(pooled.missing_share, 1 - pooled.missing_share),
            "missing_share": pooled.missing_share,
            "missing_information": pooled.missing_information,
            "relative_efficiency": 1 / (1 + pooled.missing_information / self.m),
        }
        return pd.DataFrame(columns, list(self._names))

    def test(self, parameters: object = None) -> pd.Series:
        """The D1 test that these parameters, by default all, are 0: `statistic` (F), `df1`, `df2`,
        `p` and `relative_increase`. Parameters without names go by position, from 0.

        >>> cm.pool([[1.0, 2.0], [1.2, 1.9]], [[[1, 0.3], [0.3, 1]]] * 2).test()
        """
        names = self._names if parameters is None else column_names(parameters)
        for name in set(names).difference(self._names):
            raise OptionError(f"There is no parameter {name!r}. {suggestion(name, self._names)}")
        places = [self._names.index(name) for name in names]
        if self._variances.ndim == 3:
            covariances = self._variances[:, places][:, :, places]
        elif len(places) == 1:
            covariances = self._variances[:, places, None]
        else:
            raise OptionError(
                "A joint test needs the parameters' covariances. Give cm.pool each imputation's "
                "covariance matrix in place of its variances."
            )
        within = covariances.mean(axis=0)
        correlation = ratio(within, np.sqrt(np.outer(*[diagonals(within)] * 2)))
        if not (places and np.isfinite(correlation).all()) or (
            np.linalg.eigvalsh(correlation)[0] < 1e-12
        ):
            raise DataError(
                "The covariance matrix is not positive definite. Test other parameters."
            )
        found = d1(self._estimates[:, places], covariances, self.df_complete)
        values = [found.statistic, found.df1, found.df2, found.p, found.increase]
        return pd.Series(map(float, values), ["statistic", "df1", "df2", "p", "relative_increase"])

    def _describe(self) -> Document:
        columns = [
            cells.number_column("Estimate", "estimate", cells.significant),
            cells.number_column("SE", "se", cells.significant),
            cells.interval_column(write=cells.significant),
            cells.number_column("df", "df", cells.significant),
            cells.number_column("p", "p", cells.p_value),
            cells.number_column("Missing information", "missing_information", cells.percent),
            cells.number_column("Efficiency", "relative_efficiency", cells.percent),
        ]
        blocks: list[Block] = [
            Facts([Fact("m", self.m), Fact("df_complete", self.df_complete)]),
            Table("parameters", self.table, columns, caption="Pooled estimates"),
        ]
        title = f"Estimates pooled over {self.m} imputations by Rubin's rules"
        return Document("pooled", title, [Section("", blocks)])
