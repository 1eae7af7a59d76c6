"""A yes-or-no outcome and its measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinmodels.measures.binary_assessment import BinaryAssessment
from clinmodels.measures.calibration import calibration_line
from clinmodels.measures.discrimination import c_statistic
from clinmodels.measures.hosmer_lemeshow import risk_groups
from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, ratio
from clinmodels.numerics.logistic import expit
from clinmodels.numerics.ranks import TIE, Ranking


@dataclass(frozen=True)
class BinaryOutcome:
    events: Vector

    def take(self, rows: Indices) -> "BinaryOutcome":
        return BinaryOutcome(self.events[rows])

    def risks(self, predictions: Predictions) -> Batch:
        return expit(predictions.linear) if predictions.risks is None else predictions.risks

    def assess(self, predictions: Predictions) -> BinaryAssessment:
        return BinaryAssessment(self.events, predictions.linear, self.risks(predictions))

    def informative(self, counts: Batch) -> Mask:
        events = counts @ self.events
        return (events > 0) & (events < counts.sum(axis=1))

    def measure(
        self, predictions: Predictions, weightings: Sequence[Weighting], finite: Mask
    ) -> list[Measures]:
        ranking = Ranking(predictions.linear, TIE)
        risks = self.risks(predictions)
        errors = np.square(risks - self.events)
        found = []
        for counts, groups in weightings:
            tally = ranking.tally(self.events, counts)
            c = c_statistic(tally)
            line = calibration_line(predictions.linear, self.events, counts, finite)
            measures = {
                "c_statistic": c,
                "somers_d": 2 * c - 1,
                "calibration_slope": line.slope,
                "calibration_intercept": line.intercept,
                "brier": ratio(np.vecdot(errors, counts), counts.sum(axis=1)),
                "r2_nagelkerke": line.r2,
            }
            if groups is not None:
                expected = ranking.totals(risks * counts)
                grouped = risk_groups(tally.events + tally.others, tally.events, expected, groups)
                measures["hosmer_lemeshow_p"] = grouped.p(grouped.count - 2)
            found.append(measures)
        return found
