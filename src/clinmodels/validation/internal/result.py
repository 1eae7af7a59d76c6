"""What every scheme's result has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Block, Document, Plot, Section
from clinmodels.document.result import Result, view
from clinmodels.measures.assessment import Assessment
from clinmodels.measures.centres import CentrePerformance
from clinmodels.measures.outcomes import Measures, Predictions
from clinmodels.numerics.arrays import Vector
from clinmodels.resampling.schemes import Scheme
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.fits import Development
from clinmodels.risk.models.base import RiskModel
from clinmodels.validation.by_centre import centre_performance
from clinmodels.validation.internal import describing
from clinmodels.validation.internal.jackknife import widened, without_each_centre
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.trials import Trials, measure_fits
from clinmodels.validation.wording import same_centres_note


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """How a model's whole recipe performs on rows that it was not fitted to."""

    model: RiskModel
    _plan: Plan
    _trials: Trials
    scheme: Scheme

    _slope_is_pooled = True  # over all patients, and not taken within each centre
    _centres_held_out = False  # whether `by_cluster` is of rows that its models never saw

    @property
    @abstractmethod
    def _method(self) -> str:
        """The scheme's name, for a title."""

    @property
    @abstractmethod
    def _procedure(self) -> str:
        """What the scheme did, for a paper's methods."""

    @abstractmethod
    def _measures(self) -> pd.DataFrame: ...

    @abstractmethod
    def _scheme_blocks(self) -> list[Block]:
        """What the scheme found."""

    @property
    def _unfit(self) -> str:
        """Why the scheme supports no conclusion about this model, if it doesn't."""
        return ""

    @property
    def _holds_out(self) -> bool:
        """Whether each resample is tested on rows outside it, whose gaps it fills."""
        return False

    def _report_sections(self) -> list[Section]:
        """What it adds in a report."""
        return []

    @property
    def seed(self) -> int:
        return self._plan.seed

    @view
    def measures(self) -> pd.DataFrame:
        """A row for each measure: `apparent`, `optimism`, `corrected`, `lower` and `upper`."""
        return self._measures()

    @view
    def selection(self) -> pd.Series:
        """The share of the resamples whose model has each term."""
        shares = self._trials.included[self._trials.usable].mean(axis=0)
        return pd.Series(shares, self._development.sample.terms.names, name="selected")

    @view
    def hosmer_lemeshow(self) -> pd.Series | None:
        """The test on the development rows: `statistic`, `df`, `p` and `groups`."""
        return self._assessment.hosmer_lemeshow(self._plan.groups, lost=2)

    @property
    def heuristic_shrinkage(self) -> float:
        """NaN for a model that is not fitted by maximum likelihood."""
        return getattr(self.model, "heuristic_shrinkage", np.nan)

    @view
    def resamples(self) -> pd.DataFrame:
        """A row for each resample: its status, and its measures in training and in testing."""
        return self._trials.table()

    @view
    def by_cluster(self) -> pd.DataFrame | None:
        """A row for each centre: of held-out rows where the scheme has them once, else apparent."""
        return self._by_centre and self._by_centre.table

    @view
    def meta_analysis(self) -> pd.DataFrame | None:
        """The random-effects summary of `by_cluster`."""
        return self._by_centre and self._by_centre.pooled

    @property
    def _development(self) -> Development:
        return self._plan.development

    @property
    def _drawn(self) -> str:
        return "whole centres" if self._plan.grouping.whole_centres else "patients"

    @cached_property
    def _predictions(self) -> Predictions:
        development = self._development
        return development.predictions(development.fits, self._plan.whole, self._plan.use)

    @cached_property
    def _assessment(self) -> Assessment:
        return self._development.cohort.outcome.assess(self._predictions)

    @cached_property
    def _by_centre(self) -> CentrePerformance | None:
        return centre_performance(self._development.cohort, self._predictions)

    @cached_property
    def _apparent(self) -> Measures:
        trials = apparent_trials(self._plan, self._predictions)
        return {name: trials.train[name] for name in trials.test}

    @property
    def _judged(self) -> tuple[Cohort, Predictions]:
        """The rows and predictions that the intervals rest on."""
        return self._development.cohort, self._predictions

    @cached_property
    def _without_each_centre(self) -> Measures | None:
        """Where the question is a new centre, and there are enough to show how they differ."""
        return without_each_centre(*self._judged) if self._plan.grouping.whole_centres else None

    @property
    def _interval_note(self) -> str:
        if self._without_each_centre:
            return "Intervals allow for the differences between centres, by a jackknife over them."
        return same_centres_note(self._judged[0]) if self._plan.grouping.whole_centres else ""

    @cached_property
    def _c_interval(self) -> Vector:
        """The apparent C, and its limits."""
        c, limits = self._assessment.c_interval[0], self._assessment.c_interval[1:]
        if self._judged[0] is self._development.cohort and self._without_each_centre:
            limits = widened(c, limits, self._without_each_centre["c_statistic"]).clip(0, 1)
        return np.append(c, limits)

    def _with_shifted_interval(self, corrected: Measures) -> pd.DataFrame:
        interval, name = self._c_interval, "c_statistic"
        if np.ptp(interval) == 0:  # all pairs alike: there is none to shift
            return measure_table(self._apparent, corrected)
        shifted = np.clip(interval[1:] + corrected[name] - self._apparent[name], 0, 1)
        return measure_table(
            self._apparent, corrected, {name: shifted, "somers_d": 2 * shifted - 1}
        )

    def _describe(self) -> Document:
        sections = [*self.model._sections(), *describing.result_sections(self)]
        title = (
            f"{self._method} of a {self.model._name} for {self._development.cohort.response.name}"
        )
        return Document("validation", title, sections)

    def _report(self) -> Document:
        from clinmodels.validation.internal.report import validation_report

        return validation_report(self)

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.validation.internal.figures import validation_plots

        return validation_plots(self)


def apparent_trials(plan: Plan, predictions: Predictions) -> Trials:
    return measure_fits(plan, plan.development.fits, plan.whole, predictions)


def measure_table(
    apparent: Measures, corrected: Measures, limits: Measures | None = None
) -> pd.DataFrame:
    rows = []
    for name in apparent:
        before, after = apparent[name].item(), corrected[name].item()
        # A fitted intercept of 1e-12 would print the whole column in scientific notation.
        before = 0.0 if abs(before) < 1e-8 else before
        rows.append([before, before - after, after, *(limits or {}).get(name, (np.nan, np.nan))])
    return pd.DataFrame(
        np.array(rows), list(apparent), ["apparent", "optimism", "corrected", "lower", "upper"]
    )
