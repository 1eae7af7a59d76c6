"""Performance inside each centre, and its meta-analysis over the centres."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Block, Plot
from clinmodels.measures.assessment import Estimate
from clinmodels.measures.binary import BinaryOutcome
from clinmodels.measures.by_centre import centre_calibration, centre_concordance
from clinmodels.measures.centre_blocks import performance_blocks
from clinmodels.measures.outcomes import Outcome, Predictions
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector
from clinmodels.numerics.distributions import Z_95
from clinmodels.numerics.logistic import expit
from clinmodels.numerics.meta import MetaAnalysis, meta_analysis
from clinmodels.numerics.ranks import TIE
from clinmodels.numerics.rubin import Pooled, rubin
from clinmodels.numerics.segments import Centres

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CENTRE_MEASURES = ("c_statistic", "calibration_intercept", "calibration_slope")
_POOLED = ["estimate", "lower", "upper", "tau", "i2", "prediction_lower", "prediction_upper"]
_NARROW = 0.8  # of the interval that a common effect would have
_LEAST_VARIANCE = 1e-20  # of C; any less is rounding


class CentrePerformance:
    """`predictions` has a row for each imputed set, and `index` each row's place in `names`."""

    def __init__(
        self, outcome: Outcome, predictions: Predictions, index: Indices, names: Sequence[Any]
    ) -> None:
        held, index = np.unique(index, return_inverse=True)
        self._outcome, self._predictions = outcome, predictions
        self._centres = Centres(index, len(held))
        self._names = pd.Index(names, name="centre")[held]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a centre: `n`, `events`, and each measure with its `_se`, `_lower` and `_upper`."""
        columns = {"n": self._centres.sizes, "events": self._events.astype(int)}
        for measure, pooled in self._scaled.items():
            estimate, se, limits = pooled.estimate, pooled.se, pooled.limits
            if measure == "c_statistic":
                plain = self._estimates[measure].values.mean(axis=0)
                estimate = np.where(np.isfinite(estimate), expit(estimate), plain)
                se, limits = se * estimate * (1 - estimate), expit(limits)
            keys = (measure + ending for ending in ("", "_se", "_lower", "_upper"))
            columns.update(zip(keys, (estimate, se, *limits), strict=True))
        return pd.DataFrame(columns, self._names)

    @cached_property
    def pooled(self) -> pd.DataFrame:
        """A row a measure. The `tau` of C is on the logit scale, and `i2` is a share."""
        found = self._meta
        columns = [found.estimate, *found.limits, found.tau, found.i2, *found.prediction]
        table = pd.DataFrame(np.transpose(columns), list(CENTRE_MEASURES), _POOLED)
        located = table.columns.drop(["tau", "i2"])
        table.loc["c_statistic", located] = expit(table.loc["c_statistic", located].to_numpy())
        return table.assign(centres=found.count)

    @cached_property
    def undefined(self) -> pd.DataFrame:
        """A row for each `measure` that a `centre` cannot add to the pool, with the `reason`."""
        parts = []
        for measure, pooled in self._scaled.items():
            lacking = np.isnan(pooled.total)
            reasons = self._reasons(measure)
            why = np.select(list(reasons.values()), list(reasons), "it cannot be estimated")
            columns = {"centre": self._names[lacking], "measure": measure, "reason": why[lacking]}
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    def blocks(self) -> list[Block]:
        early = self._centres.sums(self._outcome.by_horizon())
        rarer = np.minimum(early, self._centres.sizes - early)
        return performance_blocks(self.table, self.pooled, self.undefined, self._too_narrow, rarer)

    def forest(self) -> "Figure":
        from clinmodels.measures.centre_figures import forest_figure

        return forest_figure(self.table, self.pooled)

    def plot(self) -> Plot:
        caption = (
            "Performance in each centre, with 95% intervals. The diamond is the random-effects "
            "mean with its interval, and the bar under it the 95% prediction interval for a new "
            "centre."
        )
        return Plot(caption, self.forest)

    @cached_property
    def _meta(self) -> MetaAnalysis:
        parts = self._scaled.values()
        return meta_analysis(
            np.stack([p.estimate for p in parts]), np.stack([p.total for p in parts])
        )

    @property
    def _too_narrow(self) -> list[str]:
        """Hartung and Knapp's interval shrinks to nothing as the centres come to agree."""
        precisions = np.array([np.nansum(1 / part.total) for part in self._scaled.values()])
        spans = (self._meta.limits[1] - self._meta.estimate) * np.sqrt(precisions) / Z_95
        return [name for name, span in zip(CENTRE_MEASURES, spans, strict=True) if span < _NARROW]

    @cached_property
    def _events(self) -> Vector:
        return self._centres.sums(self._outcome.events)

    @cached_property
    def _estimates(self) -> dict[str, Estimate]:
        """Each (imputed sets, centres)."""
        if isinstance(self._outcome, BinaryOutcome):
            given = (self._predictions.linear, self._outcome.events, self._centres)
            found = [centre_concordance(*given), *centre_calibration(*given)]
        else:
            found = [Estimate(*parts) for parts in self._assess_each()]
        return dict(zip(CENTRE_MEASURES, found, strict=True))

    def _assess_each(self) -> Batch:
        sets = len(self._predictions.linear)
        found = np.full((len(CENTRE_MEASURES), 2, sets, self._centres.count), np.nan)
        for centre in np.flatnonzero((self._events > 0) & (self._centres.sizes > 1)):
            rows = self._centres.rows(int(centre))
            assessed = self._outcome.take(rows).assess(self._predictions.take(rows))
            found[..., centre] = [assessed.concordance, assessed.intercept, assessed.slope]
        return found

    @cached_property
    def _scaled(self) -> dict[str, Pooled]:
        """On the scale of the meta-analysis. The variance is NaN where a centre cannot enter it."""
        scaled = {}
        for measure, (values, variances) in self._estimates.items():
            if measure == "c_statistic":
                known = np.where(variances > _LEAST_VARIANCE, variances, np.nan)
                values, variances = Estimate(values, known).logit()
            values = np.where(np.isfinite(values), values, np.nan)
            known = np.isfinite(values) & np.isfinite(variances) & (variances > 0)
            scaled[measure] = rubin(values, np.where(known, variances, np.nan))
        return scaled

    def _reasons(self, measure: str) -> dict[str, Mask]:
        """In order: a centre gets the first that holds."""
        centres, linear, events = self._centres, self._predictions.linear, self._events
        others = centres.sizes - events
        c = self._estimates["c_statistic"].values
        reasons = {"no events": events == 0, "only events": others == 0}
        if measure != "c_statistic":
            reasons["a risk of 0 or 1"] = centres.sums(np.isinf(linear)).any(axis=0)
        first = centres.spread(linear[:, centres.order[centres.starts]])
        differing = centres.sums(~np.isclose(linear, first, rtol=0, atol=TIE))
        reasons["equal risks for all"] = (differing == 0).any(axis=0)
        separated = "the risks separate the outcomes"
        if measure == "c_statistic":
            reasons[separated] = ((c == 0) | (c == 1)).any(axis=0)
            reasons["one event or one non-event, so no SE"] = (events == 1) | (others == 1)
        elif measure == "calibration_slope":
            reasons[separated] = np.isfinite(c).all(axis=0)
        return reasons
