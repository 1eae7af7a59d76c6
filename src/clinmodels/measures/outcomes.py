"""What validation needs of any outcome, and of the predictions that it is set against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from clinmodels.measures.assessment import Assessment
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, members_of

Measures = dict[str, Vector]

MEASURE_LABELS = {
    "c_statistic": "C statistic",
    "somers_d": "Somers' D",
    "c_within": "C within centres",
    "uno_c": "Uno's C, to the horizon",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "brier": "Brier score",
    "r2_nagelkerke": "R2 (Nagelkerke)",
    "joint_intercept": "Intercept with the slope free",
    "observed_expected": "Observed / expected",
    "scaled_brier": "Scaled Brier score",
    "ici": "Mean calibration error (ICI)",
    "e50": "Median error (E50)",
    "e90": "90th centile of error (E90)",
    "emax": "Largest error (Emax)",
}


@dataclass(frozen=True)
class Predictions:
    linear: Batch  # (batch, n): the risk on the scale of the outcome's link
    risks: Batch | None = None  # where they came first, since a risk of 0 or 1 has no link

    def take(self, rows: Indices) -> "Predictions":
        return Predictions(
            self.linear[:, rows], None if self.risks is None else self.risks[:, rows]
        )


class Weighting(NamedTuple):
    """Rows to measure predictions on."""

    counts: Batch  # (batch, n), or (1, n) for all members
    groups: int | None = None  # for the Hosmer-Lemeshow test, on the rows that were fitted
    # The log-likelihood, where the predictions maximise it on these very rows. Their calibration
    # line is then the diagonal.
    maximum: Vector | None = None

    def take(self, members: Indices) -> "Weighting":
        maximum = None if self.maximum is None else self.maximum[members]
        return Weighting(members_of(self.counts, members), self.groups, maximum)


class Outcome(Protocol):
    @property
    def events(self) -> Vector:
        """1 for each row with the event, else 0."""

    @property
    def horizon(self) -> float | None:
        """The time that the risks are for, if they have one."""

    def take(self, rows: Indices) -> "Outcome": ...

    def risks(self, predictions: Predictions) -> Batch: ...

    def predictions(self, risks: Batch) -> Predictions:
        """Risks from any source, put on the scale of the link."""

    def summaries(self) -> dict[str, Vector]:
        """The columns that stand for the outcome in an imputation model."""

    def assess(self, predictions: Predictions) -> Assessment:
        """For one model's predictions."""

    def informative(self, counts: Batch) -> Mask:
        """Whether a model can be fitted to each resample."""

    def reaches(self, counts: Batch) -> Mask:
        """Whether each resample follows someone for as long as the horizon."""

    def by_horizon(self) -> Vector:
        """1 for each row whose event comes by the horizon, else 0."""

    def measure(
        self, predictions: Predictions, weightings: Sequence[Weighting], finite: Mask
    ) -> list[Measures]:
        """Each member's measures under each weighting.

        Where a member is not `finite`, its linear predictor depends on where the solver stopped,
        and the measures that depend on more than its risks are NaN.
        """
