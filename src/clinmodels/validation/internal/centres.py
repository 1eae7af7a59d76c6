"""Validation that leaves out one centre at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Block, Facts, Paragraph
from clinmodels.errors import OptionError, listing, plural
from clinmodels.measures.centres import CentrePerformance
from clinmodels.resampling.schemes import LeaveOneClusterOut
from clinmodels.risk.fits import Status
from clinmodels.risk.models.base import RiskModel
from clinmodels.validation.by_centre import centre_performance
from clinmodels.validation.internal import describing
from clinmodels.validation.internal.folds import CrossValidation
from clinmodels.validation.internal.out_of_fold import cross_validate
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.result import measure_table


@dataclass(frozen=True, repr=False, eq=False)
class CentreValidation(CrossValidation):
    scheme: LeaveOneClusterOut

    _method = "Leave-one-centre-out validation"
    _centres_held_out, _slope_is_pooled = True, False
    _procedure = (
        "Each centre in turn was left out, and used to test a model developed, with every step "
        "repeated, on the others. C and calibration within the centres were summarised by a "
        "random-effects meta-analysis (REML, with Hartung-Knapp intervals)."
    )

    @cached_property
    def _by_centre(self) -> CentrePerformance | None:
        """Of the held-out predictions."""
        sound = self._first.status < Status.SEPARATED
        return centre_performance(self._development.cohort, self._first.predictions, sound)

    def _measures(self) -> pd.DataFrame:
        apparent, held_out = (
            centre_performance(self._development.cohort, self._predictions),
            self._by_centre,
        )
        assert apparent is not None and held_out is not None
        table = measure_table(self._apparent, self._pooled).drop(index="c_within", errors="ignore")
        pooled = held_out.pooled
        table.loc[pooled.index, "apparent"] = apparent.pooled["estimate"]
        table.loc[pooled.index, ["corrected", "lower", "upper"]] = pooled[
            ["estimate", "lower", "upper"]
        ].to_numpy()
        table.loc["somers_d"] = 2 * table.loc["c_statistic"] - 1
        return table.assign(optimism=table["apparent"] - table["corrected"])

    def _scheme_blocks(self) -> list[Block]:
        note = (
            "C, D and calibration are measured within each centre and summarised by meta-analysis. "
            "The Brier score and R2 pool all patients."
        )
        clusters, unsound = (
            self._development.cohort.clusters,
            self._trials.status >= Status.SEPARATED,
        )
        if clusters and unsound.any():
            names = listing(np.array(clusters.names)[unsound])
            note += f" Not in the meta-analysis, as the other centres gave no sound model: {names}."
        return [
            describing.measure_block(self, "95% CI", "Left out"),
            Paragraph(note),
            Facts(describing.resample_facts(self._trials, self.seed, "Models")),
        ]


def validate_by_centres(
    model: RiskModel, scheme: LeaveOneClusterOut, plan: Plan
) -> CentreValidation:
    centre_of = plan.grouping.centre_of
    assert centre_of is not None
    count = int(np.max(centre_of)) + 1
    if count < 3:
        raise OptionError(
            f"Leaving out one of {plural(count, 'centre')} leaves too few. Use a split by centre."
        )
    trials, pooled, first = cross_validate(plan, lambda _: centre_of, count, 1)
    return CentreValidation(model, plan, trials, scheme, pooled, first)
