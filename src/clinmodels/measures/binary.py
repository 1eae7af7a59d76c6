"""A yes-or-no outcome and its measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinmodels.measures.binary_assessment import BinaryAssessment
from clinmodels.measures.calibration import calibration_line, diagonal_line
from clinmodels.measures.discrimination import c_statistic
from clinmodels.measures.hosmer_lemeshow import risk_groups
from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, ratio
from clinmodels.numerics.logistic import expit, logit
from clinmodels.numerics.ranks import TIE, Ranking

RISK_MARGIN = 0.001


def open_risks(risks: Batch) -> Batch:
    """With 0 and 1, which have no log odds, moved inward, but never past another risk."""
    nearest = np.minimum(risks, 1 - risks)
    least = np.min(nearest, axis=1, keepdims=True, where=nearest > 0, initial=1.0)
    margin = np.minimum(RISK_MARGIN, least / 2)
    return np.clip(risks, margin, 1 - np.maximum(margin, 1e-16))


def predictions_from_risks(risks: Batch) -> Predictions:
    return Predictions(logit(open_risks(risks)), risks)


@dataclass(frozen=True)
class BinaryOutcome:
    events: Vector

    horizon = None

    def take(self, rows: Indices) -> "BinaryOutcome":
        return BinaryOutcome(self.events[rows])

    def risks(self, predictions: Predictions) -> Batch:
        return expit(predictions.linear) if predictions.risks is None else predictions.risks

    def predictions(self, risks: Batch) -> Predictions:
        return predictions_from_risks(risks)

    def summaries(self) -> dict[str, Vector]:
        return {"event": self.events}

    def assess(self, predictions: Predictions) -> BinaryAssessment:
        return BinaryAssessment(self.events, predictions.linear, self.risks(predictions))

    def informative(self, counts: Batch) -> Mask:
        events = counts @ self.events
        return (events > 0) & (events < counts.sum(axis=1))

    def reaches(self, counts: Batch) -> Mask:
        return np.ones(len(counts), bool)

    def by_horizon(self) -> Vector:
        return self.events

    def measure(
        self, predictions: Predictions, weightings: Sequence[Weighting], finite: Mask
    ) -> list[Measures]:
        ranking = Ranking(predictions.linear, TIE)
        risks = self.risks(predictions)
        errors = np.square(risks - self.events)
        found = []
        for counts, groups, maximum in weightings:
            tally = ranking.tally(self.events, counts)
            c = c_statistic(tally)
            if maximum is None:
                line = calibration_line(predictions.linear, self.events, counts, finite)
            else:
                line = diagonal_line(maximum, self.events, counts, finite, tally.varies)
            measures = {
                "c_statistic": c,
                "somers_d": 2 * c - 1,
                "calibration_slope": line.slope,
                "calibration_intercept": line.intercept,
                "brier": ratio(np.vecdot(errors, counts), counts.sum(axis=1)),
                "r2_nagelkerke": line.r2,
            }
            if groups is not None:
                grouped = risk_groups(tally, ranking.totals(risks * counts), groups)
                measures["hosmer_lemeshow_p"] = grouped.p(grouped.count - 2)
            found.append(measures)
        return found
