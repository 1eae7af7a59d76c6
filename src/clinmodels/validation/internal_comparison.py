"""Two models, validated on the same resamples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Fact, Facts, Paragraph, Section
from clinmodels.document.result import view
from clinmodels.numerics.arrays import ratio
from clinmodels.numerics.distributions import t_p
from clinmodels.risk.cohort import Cohort
from clinmodels.validation.comparison import Comparison, cohort_of, named
from clinmodels.validation.evaluation import Evaluation
from clinmodels.validation.internal.centres import CentreValidation
from clinmodels.validation.internal.describing import resample_facts, shifted_note
from clinmodels.validation.internal.jackknife import jackknife_error, widened
from clinmodels.validation.internal.result import Validation
from clinmodels.validation.internal.split import SplitValidation
from clinmodels.validation.internal.two_stage import error_limits


@dataclass(frozen=True, repr=False, eq=False)
class InternalComparison(Comparison):
    validations: tuple[Validation, Validation]
    _test: pd.Series | None
    _alone: list[int]

    @view
    def test(self) -> pd.Series | None:
        """The likelihood-ratio test (`chi2`, `df`, `p`), if the models are nested."""
        return self._test

    @property
    def _judged(self) -> list[Evaluation] | list[Validation]:
        return [
            side.evaluation for side in self.validations if isinstance(side, SplitValidation)
        ] or list(self.validations)

    @property
    def _cohort(self) -> Cohort:
        return self.validations[1]._development.cohort

    def _estimates(self) -> list[pd.Series]:
        return [side.measures["corrected"] for side in self.validations]

    def _paired(self, name: str) -> pd.DataFrame:
        table = super()._paired(name)
        first, second = (side._without_each_centre for side in self.validations)
        if first and second:
            (estimate, *limits, p), gaps = (
                table.iloc[0],
                second["c_statistic"] - first["c_statistic"],
            )
            se, df = jackknife_error(gaps)
            p = np.fmax(p, t_p(ratio(estimate, se), df))
            table.iloc[0] = [estimate, *widened(estimate, np.array(limits), gaps), p]
        return table

    def _differences(self) -> pd.DataFrame:
        if isinstance(self._judged[0], Evaluation):
            return self._paired("corrected")
        table, corrected = self._paired("apparent"), self.measures.loc["c_statistic", "difference"]
        if isinstance(self.validations[0], CentreValidation):
            table.loc["corrected", "estimate"] = corrected  # within centres, unlike the apparent
            return table
        limits = (
            table.loc["apparent", ["lower", "upper"]]
            + corrected
            - table.loc["apparent", "estimate"]
        )
        first, second = (side._trials for side in self.validations)
        if first.corrected:
            limits = error_limits(
                corrected, second.errors("c_statistic") - first.errors("c_statistic")
            )
        table.loc["corrected"] = [corrected, *limits, np.nan]
        return table

    def _sections(self) -> list[Section]:
        check, test = self.validations[1], self._test
        formulas = [named(v.model, *v.model.recipe.steps) for v in self.validations]
        split = isinstance(check, SplitValidation)
        shared = len(self._cohort) + (len(cohort_of(self._judged[0])) if split else 0)
        within = isinstance(check, CentreValidation)
        shifted = not (split or within or check._trials.corrected)
        labels = {"apparent": "Apparent", "corrected": "Corrected" + ", shifted interval" * shifted}
        if split:
            labels["corrected"] = "Test part"
        elif within:
            labels = {"apparent": "Apparent, pooled", "corrected": "Left out, within centres"}
        text = "none, as these are not two regressions of which one adds terms to the other"
        if test is not None:
            text = (
                cells.chi_square(*test) + "; of all candidates, before any selection or shrinkage"
            )
        return [
            Section("", [self._row_facts(formulas, self._alone, shared)]),
            Section(
                "Test of the added terms", [Facts([Fact("test", test, "Likelihood ratio", text)])]
            ),
            Section(
                f"{check._method}: {'the test part' if split else 'corrected performance'}",
                [
                    self._measure_table(f"{check._method}."),
                    Facts(
                        [Fact("seed", check.seed, "Seed")]
                        if split
                        else resample_facts(check._trials, check.seed)
                    ),
                ],
            ),
            Section(
                "Difference in C",
                [
                    self._difference_table(labels, "Interval" if shifted else "95% CI"),
                    Paragraph(shifted_note() if shifted else ""),
                    Paragraph(check._interval_note),
                ],
            ),
            Section("What this means", [Paragraph(" ".join(self._meaning()))]),
        ]

    def _meaning(self) -> list[str]:
        first, second = self.validations
        where = "Within a new centre" if isinstance(first, CentreValidation) else "In new patients"
        sentences = [first._unfit or second._unfit or self._change_sentence(where)]
        if self._test is None and not isinstance(first, SplitValidation):
            sentences.append("The apparent difference and its p favour the more flexible model.")
        if (test := self._test) is not None:
            found = (
                "carry information that the others lack"
                if test["p"] < 0.05
                else "show no clear information beyond the others"
            )
            sentences += [
                f"The added terms {found} ({cells.p_equals(test['p'])}).",
                "For nested models trust that test: the paired test of C is too cautious on the "
                "rows that they were fitted to.",
            ]
        return sentences
