"""How predictions do on data that they were not made from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.data.clusters import Clusters
from clinmodels.data.limits import MOST_GROUPS
from clinmodels.document.blocks import Document, Fact, Plot, Section
from clinmodels.document.result import Result, view
from clinmodels.errors import OptionError, check_count, check_share, option, plural, several
from clinmodels.measures import decisions
from clinmodels.measures.assessment import Assessment
from clinmodels.measures.centres import CentrePerformance
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Vector
from clinmodels.risk.cohort import Cohort
from clinmodels.validation import evaluation_text
from clinmodels.validation.by_centre import centre_performance

_ENOUGH_EVENTS = 100
_BY_GROUP = (
    "c_statistic",
    "calibration_slope",
    "calibration_intercept",
    "observed_expected",
    "brier",
)

Thresholds = float | Iterable[float]


@dataclass(frozen=True)
class Reading:
    """How the user wants the results cut."""

    groups: int = 10
    df: int | None = None
    thresholds: Vector | None = None
    subgroups: Clusters | None = None  # of the cohort's rows

    def __post_init__(self) -> None:
        check_count(option("groups", "--groups"), self.groups, least=2, most=MOST_GROUPS)
        if self.df is not None:
            check_count(option("df", "--df"), self.df, most=MOST_GROUPS)


def checked_thresholds(thresholds: Thresholds) -> Vector:
    values = several("thresholds", thresholds)
    if not values:
        raise OptionError("Give at least one threshold.")
    for value in values:
        check_share("A threshold", value)
    return np.unique(np.array(values, float))


def curve_thresholds(thresholds: Thresholds | None, assessment: Assessment) -> Vector:
    if thresholds is None:
        return decisions.useful_thresholds(assessment)
    return checked_thresholds(thresholds)


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    _subject: str  # such as 'a logistic model'
    _cohort: Cohort
    _predictions: Predictions
    _reading: Reading
    _facts: list[Fact]  # on how the predictions were made
    _seen_before: bool = False  # the rows look like those that the model was fitted to

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self._cohort)

    @view
    def measures(self) -> pd.DataFrame:
        """A row for each measure: its `estimate`, and the `lower` and `upper` 95% limits."""
        return self._assessment.measures

    @view
    def hosmer_lemeshow(self) -> pd.Series | None:
        """`statistic`, `df`, `p` and `groups`. A time to an event has no such test."""
        return self._assessment.hosmer_lemeshow(self._reading.groups, df=self._reading.df)

    @view
    def groups(self) -> pd.DataFrame:
        """By group of rising risk: `n`, events `observed` and `expected`, the mean `risk`, and the
        observed `rate` with its limits.
        """
        return self._assessment.groups(self._reading.groups)

    @view
    def calibration_curve(self) -> pd.DataFrame:
        """The smooth `observed` risk along the predicted `risk`, with its band."""
        return self._assessment.curve

    @view
    def roc(self) -> pd.DataFrame:
        """`sensitivity` and `specificity` at each `threshold`."""
        return self._assessment.roc

    @view
    def thresholds(self) -> pd.DataFrame:
        """The table of `at_thresholds`, for those that were asked for or a few round ones."""
        chosen = self._reading.thresholds
        return self.at_thresholds(
            decisions.round_thresholds(self._assessment) if chosen is None else chosen
        )

    def at_thresholds(self, thresholds: Thresholds) -> pd.DataFrame:
        """Counts, sensitivity, specificity, predictive values and net benefit, if every risk at or
        above a threshold is called positive.

        >>> data = cm.example("lbw")
        >>> cm.evaluate(cm.logistic("low ~ lwt", data[::2]), data[1::2]).at_thresholds([0.2, 0.3])
        """
        return decisions.threshold_table(self._assessment, checked_thresholds(thresholds))

    def confusion(self, threshold: float = 0.5) -> pd.DataFrame:
        """The two-by-two table at one threshold.

        >>> data = cm.example("lbw")
        >>> cm.evaluate(cm.logistic("low ~ lwt", data[::2]), data[1::2]).confusion(0.3)
        """
        check_share("A threshold", threshold)
        counts = self.at_thresholds(threshold).iloc[0, :4].to_numpy().reshape(2, 2)
        whole = np.array_equal(counts, counts.round())
        return pd.DataFrame(
            counts.astype(int) if whole else counts, ["positive", "negative"], ["event", "no event"]
        )

    def net_benefit(self, thresholds: Thresholds | None = None) -> pd.DataFrame:
        """The decision curve: of the `model`, of `treat_all` and of `treat_none`.

        >>> data = cm.example("lbw")
        >>> cm.evaluate(cm.logistic("low ~ lwt", data[::2]), data[1::2]).net_benefit([0.2, 0.3])
        """
        assessment = self._assessment
        return decisions.net_benefit(assessment, curve_thresholds(thresholds, assessment))

    @view
    def by_group(self) -> pd.DataFrame | None:
        """The main measures, with their limits, in each subgroup of `by`."""
        if (subgroups := self._reading.subgroups) is None:
            return None
        found = {}
        for place, name in [*enumerate(subgroups.names), (-1, "(missing)")]:
            if (rows := np.flatnonzero(subgroups.of == place)).size:
                found[name] = self._in_subgroup(rows)
        columns = [f"{name}{end}" for name in _BY_GROUP for end in ("", "_lower", "_upper")]
        table = pd.DataFrame(list(found.values()), list(found), ["n", "events", *columns])
        return table.rename_axis(subgroups.variable.name)

    @view
    def by_cluster(self) -> pd.DataFrame | None:
        """C and calibration within each centre."""
        return self._by_centre and self._by_centre.table

    @view
    def meta_analysis(self) -> pd.DataFrame | None:
        """The random-effects summary of `by_cluster`."""
        return self._by_centre and self._by_centre.pooled

    def _in_subgroup(self, rows: np.ndarray) -> list[float]:
        outcome = self._cohort.outcome.take(rows)
        values = np.full(3 * len(_BY_GROUP), np.nan)
        if outcome.informative(np.ones((1, len(rows))))[0]:
            values = (
                outcome.assess(self._predictions.take(rows))
                .measures.reindex(_BY_GROUP)
                .to_numpy()
                .ravel()
            )
        return [len(rows), int(outcome.events.sum()), *values]

    @cached_property
    def _assessment(self) -> Assessment:
        return self._cohort.outcome.assess(self._predictions)

    @cached_property
    def _by_centre(self) -> CentrePerformance | None:
        return centre_performance(self._cohort, self._predictions)

    @property
    def _imprecision(self) -> str:
        events, others = (int(np.count_nonzero(weights)) for weights in self._assessment.status)
        if min(events, others) >= _ENOUGH_EVENTS:
            return ""
        fewest = plural(min(events, others), "event" if events <= others else "non-event")
        return (
            f"With only {fewest}, these results are imprecise: a test needs {_ENOUGH_EVENTS} or "
            "more."
        )

    @property
    def _familiarity(self) -> str:
        if not self._seen_before:
            return ""
        return (
            "These data have just as many rows and events as those that the model was fitted to. "
            "If they are the same patients, this is apparent performance, which flatters a model, "
            "and no validation."
        )

    def _detail_sections(self) -> list[Section]:
        return evaluation_text.detail_sections(self)

    def _describe(self) -> Document:
        title = f"Evaluation of {self._subject} for {self._cohort.response.name}"
        return Document("evaluation", title, evaluation_text.sections(self))

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.measures.panels import draw_calibration
        from clinmodels.validation import figures

        cohort, assessment, groups = self._cohort, self._assessment, self._reading.groups
        note = "C {:.3f} ({:.2f} to {:.2f})".format(*assessment.c_interval)
        return {
            "summary": Plot(
                "The ROC curve (A), predicted risks by outcome (B), and observed against predicted "
                "risk, smooth and by group, above the distribution of the risks (C).",
                lambda: figures.summary_figure(
                    cohort,
                    assessment,
                    note,
                    lambda axes: draw_calibration(axes, assessment, groups),
                    None,
                ),
            ),
            "calibration": Plot(
                "Observed against predicted risk.",
                lambda: figures.calibration_figure(assessment, groups),
                in_report=False,
            ),
            **figures.common_plots(cohort, assessment, self._by_centre),
        }
