"""Validation by the bootstrap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Block, Fact, Facts, Paragraph
from clinmodels.numerics.distributions import binomial_interval
from clinmodels.resampling.resamples import Resamples, bootstrap
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.resampling.schemes import Bootstrap
from clinmodels.risk.model import RiskModel
from clinmodels.validation import describing
from clinmodels.validation.optimism import corrected_for_optimism
from clinmodels.validation.result import Validation, measure_table
from clinmodels.validation.trials import Trials, known_mean, measure_fits


@dataclass(frozen=True, repr=False, eq=False)
class BootstrapValidation(Validation):
    scheme: Bootstrap

    @property
    def _method(self) -> str:
        return "Bootstrap validation"

    @property
    def bootstrap_shrinkage(self) -> float:
        """The mean calibration slope of the resamples' models on the original rows."""
        return float(known_mean(self._trials.test["calibration_slope"]))

    def _measures(self) -> pd.DataFrame:
        trials = self._trials
        corrected = corrected_for_optimism(self._apparent, trials.train, trials.test)
        table = measure_table(self._apparent, corrected)
        shifted = np.clip(
            self._assessment.c_interval[1:] - table.loc["c_statistic", "optimism"], 0, 1
        )
        table.loc[["c_statistic", "somers_d"], ["lower", "upper"]] = [shifted, 2 * shifted - 1]
        return table

    def _scheme_blocks(self) -> list[Block]:
        shrinkage = self.bootstrap_shrinkage
        facts = [
            *describing.resample_facts(self._trials, self.seed),
            Fact(
                "bootstrap_shrinkage",
                shrinkage,
                "Bootstrap shrinkage",
                cells.fixed(shrinkage) or "none",
            ),
            *self._hosmer_lemeshow_facts(),
        ]
        note = (
            "The shifted interval is the apparent 95% interval, moved by the optimism. It is too "
            "narrow to be a 95% interval of the corrected value, above all in a small study."
        )
        return [
            describing.measure_block(self.measures, "Shifted interval"),
            Paragraph(note),
            Facts(facts),
        ]

    def _hosmer_lemeshow_facts(self) -> list[Fact]:
        p = self._trials.train.get("hosmer_lemeshow_p", np.empty(0))
        tests, significant = int(np.isfinite(p).sum()), int((p < 0.05).sum())
        if not tests:
            return []
        lower, upper = map(float, binomial_interval(significant, tests))
        text = (
            f"p < 0.05 in {significant:,} of {cells.plural(tests, 'resample')} "
            f"({cells.percent(significant / tests)}; 95% CI "
            f"{cells.span(lower, upper, cells.percent)})"
        )
        value = {"significant": significant, "tests": tests, "lower": lower, "upper": upper}
        return [Fact("hosmer_lemeshow_resamples", value, "Hosmer-Lemeshow", text)]


def validate_by_bootstrap(
    model: RiskModel, scheme: Bootstrap, seed: int, groups: int, n_jobs: int | None
) -> BootstrapValidation:
    development = model._development
    whole = Resamples.whole(len(development.sample), seed)

    def work(members: range) -> Trials:
        resamples = bootstrap(whole, members)
        return measure_fits(development, development.replay(resamples), resamples, groups)

    batches = split_batches(scheme.reps, development.batch_size)
    trials = Trials.joined(run_batches(work, batches, n_jobs, "Bootstrap"))
    trials.check_enough()
    return BootstrapValidation(model, seed, groups, trials, scheme)
