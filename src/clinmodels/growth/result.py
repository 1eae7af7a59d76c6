"""A fitted latent growth model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Document, Plot
from clinmodels.document.result import Result, view
from clinmodels.growth.describing import describe_growth
from clinmodels.growth.fitting import GrowthFit
from clinmodels.numerics.arrays import ratio

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class LatentGrowth(Result):
    """The mean course of a repeated measure, how subjects vary round it, and how well that fits."""

    _fit: GrowthFit
    _method: str
    seed: int | None = None  # of the imputation, if there was one

    @property
    def n(self) -> int:
        """The number of subjects used."""
        return len(self._fit.problem.panel)

    @property
    def improper(self) -> bool:
        """Whether a variance is negative, or the growth factors' correlations are impossible."""
        return bool(self._fit.improprieties)

    @view
    def parameters(self) -> pd.DataFrame:
        """`estimate`, `se`, `z`, `p`, `lower` and `upper`; after imputation, also `df`."""
        pooled = self._fit.pooled()
        lower, upper = pooled.limits
        columns = {
            "estimate": pooled.estimate,
            "se": pooled.se,
            "z": pooled.estimate / pooled.se,
            "p": pooled.p,
            "lower": lower,
            "upper": upper,
        }
        if self._fit.imputed:
            columns["df"] = pooled.df
        return pd.DataFrame(columns, self._fit.problem.names)

    @view
    def fit(self) -> pd.Series:
        """`chi2`, `df`, `p`, `rmsea` with its 90% limits, `cfi`, `tli`, `srmr`, `log_likelihood`,
        `aic`, `bic` and `n`."""
        return pd.Series(self._fit.indices, dtype=float, name="fit")

    @view
    def means(self) -> pd.DataFrame:
        """A row for each wave: `time`, `n` and mean `observed`, and the `fitted` mean of all the
        subjects with its `lower` and `upper` limits."""
        panel = self._fit.problem.panel
        curve = self._fit.mean_curve(panel.times, self._fit.covariate_means)
        counts = (~np.isnan(panel.outcomes)).sum(axis=0)
        lower, upper = curve.limits
        columns = {
            "time": panel.times,
            "n": counts,
            "observed": ratio(np.nansum(panel.outcomes, axis=0), counts),
            "fitted": curve.estimate,
            "lower": lower,
            "upper": upper,
        }
        return pd.DataFrame(columns, list(panel.waves))

    def _describe(self) -> Document:
        return describe_growth(self)

    def _plots(self) -> Mapping[str, Plot]:
        caption = (
            "Subjects' trajectories, the mean of the values observed at each wave, and the fitted "
            "mean with its 95% interval, at the group's average covariates."
        )
        return {"trajectories": Plot(caption, self._trajectories)}

    def _trajectories(self, by: str | None = None) -> "Figure":
        from clinmodels.growth.figures import trajectory_figure

        return trajectory_figure(self._fit, by)
