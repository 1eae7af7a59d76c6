"""Validation by the bootstrap."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Block, Fact, Facts, Plot
from clinmodels.document.result import view
from clinmodels.errors import option, plural
from clinmodels.numerics.arrays import known_mean
from clinmodels.numerics.distributions import binomial_interval
from clinmodels.resampling.drawing import bootstrap
from clinmodels.resampling.schemes import Bootstrap
from clinmodels.risk.classifier import Classification
from clinmodels.risk.models.base import RiskModel
from clinmodels.risk.penalties import Tuned
from clinmodels.validation.internal import describing
from clinmodels.validation.internal.curves import corrected_curve
from clinmodels.validation.internal.instability import Instability, instability
from clinmodels.validation.internal.optimism import (
    corrected_by_632,
    corrected_for_optimism,
    uninformed_measures,
)
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.replays import Replay, Replays
from clinmodels.validation.internal.result import Validation
from clinmodels.validation.internal.trials import Trials, measure_fits, replayed, try_on
from clinmodels.validation.internal.two_stage import two_stage_limits, two_stages

_TINY_CENTRE = 20  # patients, on average


@dataclass(frozen=True, repr=False, eq=False)
class BootstrapValidation(Validation):
    scheme: Bootstrap
    _replays: Replays

    @property
    def bootstrap_shrinkage(self) -> float:
        """The mean calibration slope of the resamples' models on their test rows."""
        return float(known_mean(self._trials.test["calibration_slope"]))

    @view
    def calibration_curve(self) -> pd.DataFrame:
        """Observed risk along the predicted `risk`: `apparent`, `corrected`, `lower`, `upper`."""
        return corrected_curve(self._replays, self._predictions, self._assessment)

    @view
    def instability(self) -> pd.DataFrame:
        """Each patient's `risk`, and how it varies over the models of up to 200 resamples: their
        mean absolute difference from it (`mape`), and the `lower` and `upper` ends of 95% of them.
        """
        rows, data = self._development.cohort.rows, self.model._rows("instability")[1]
        table = self._instability.table.iloc[rows.argsort()]
        return table.set_axis(data.index[np.sort(rows)])

    @cached_property
    def _instability(self) -> Instability:
        return instability(self._replays, self._assessment.risks.mean(axis=0))

    @property
    def _method(self) -> str:
        method = self.scheme.method
        return "Bootstrap validation" if method == "optimism" else f"Bootstrap {method} validation"

    @property
    def _procedure(self) -> str:
        scheme, drawn, grouping = self.scheme, self._drawn, self._plan.grouping
        if grouping.centre_of is not None and not grouping.whole_centres:
            drawn += " within their centres"
        steps = (
            f"We drew {scheme.reps:,} bootstrap resamples of {drawn} and repeated every step of "
            "the model's development in each."
        )
        if scheme.method == "optimism":
            steps += (
                " Optimism is the mean difference between such a model's performance in its own "
                "resample and in the original data, and was subtracted from the apparent "
                "performance."
            )
        else:
            steps += (
                " Each such model was tested on the rows that its resample left out, and the mean "
                f"was weighted with the apparent performance by the {scheme.method} rule."
            )
        if scheme.intervals == "two-stage":
            steps += (
                " Intervals come from repeating that correction in each resample, with "
                f"{scheme.inner} resamples of its own."
            )
        return steps

    @property
    def _unfit(self) -> str:
        if self.scheme.method == "optimism" and memorises_centres(self._plan):
            better = option('Bootstrap(method=".632+")', "--method .632+")
            return (
                "Fixed intercepts all but memorise centres this small, and this bootstrap then "
                f"leaves C too high. Use {better}, or random intercepts."
            )
        if self.scheme.method == ".632+" or not isinstance(self._development, Classification):
            return ""
        return (
            "This bootstrap tests a classifier partly on rows that it has seen. One that memorises "
            "them, as a forest does, looks far better here than it is, even on pure noise: use "
            f"{option('cm.KFold()', '--scheme kfold')}."
        )

    @property
    def _holds_out(self) -> bool:
        return self.scheme.method != "optimism"

    def _measures(self) -> pd.DataFrame:
        trials, method = self._trials, self.scheme.method
        if method == "optimism":
            corrected = corrected_for_optimism(self._apparent, trials.train, trials.test)
        else:
            uninformed = uninformed_measures(self._assessment) if method == ".632+" else {}
            corrected = corrected_by_632(self._apparent, trials.train, trials.test, uninformed)
        table = self._with_shifted_interval(corrected)
        if trials.corrected:
            table[["lower", "upper"]] = [
                two_stage_limits(name, value, trials) for name, value in table["corrected"].items()
            ]
        return table

    def _scheme_blocks(self) -> list[Block]:
        facts = describing.resample_facts(self._trials, self.seed)
        if self.scheme.method == "optimism" and not self.model._predictor.has_centre_effects:
            shrinkage, recipe = self.bootstrap_shrinkage, self._development.recipe
            shrunk = recipe.shrink is not None or isinstance(recipe.penalty, Tuned)
            facts.append(
                Fact(
                    "bootstrap_shrinkage",
                    shrinkage,
                    None if shrunk else "Bootstrap shrinkage",
                    cells.fixed(shrinkage) or "none",
                )
            )
        facts += [Fact("intervals", self.scheme.intervals), *self._hosmer_lemeshow_facts()]
        if self.scheme.intervals == "two-stage":
            return [describing.measure_block(self, "95% CI"), Facts(facts)]
        return [*describing.shifted_blocks(self), Facts(facts)]

    def _hosmer_lemeshow_facts(self) -> list[Fact]:
        p = self._trials.train.get("hosmer_lemeshow_p", np.empty(0))
        tests, significant = int(np.isfinite(p).sum()), int((p < 0.05).sum())
        # Copies of a whole centre are not the independent patients that the test assumes.
        if not tests or self._plan.grouping.whole_centres:
            return []
        lower, upper = map(float, binomial_interval(significant, tests))
        text = (
            f"p < 0.05 in {significant:,} of {plural(tests, 'resample')} "
            f"({cells.percent(significant / tests)}; 95% CI "
            f"{cells.span(lower, upper, cells.percent)}). Repeated rows inflate this test: a "
            "correct model fails it far more often than 5%"
        )
        value = {"significant": significant, "tests": tests, "lower": lower, "upper": upper}
        return [Fact("hosmer_lemeshow_resamples", value, "Hosmer-Lemeshow", text)]

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.validation.internal import figures

        return {
            **super()._plots(),
            "calibration": Plot(
                "The calibration curve, apparent and corrected for optimism. The band holds the "
                "middle 95% of the resamples' corrections.",
                lambda: figures.corrected_curve_figure(self.calibration_curve, self._assessment),
            ),
            "instability": Plot(
                "Instability: patients' risks under the resamples' models (A), and each patient's "
                "mean absolute difference from the final model's risk (B).",
                lambda: figures.instability_figure(self._instability),
            ),
        }


def memorises_centres(plan: Plan) -> bool:
    """Whether its predictions use the fixed intercepts of tiny centres."""
    development, known = plan.development, plan.use.kind == "conditional"
    centres = len(development.cohort.clusters or ())
    tiny = len(development.cohort) < _TINY_CENTRE * centres
    return known and tiny and development.recipe.intercepts == "fixed"


def validate_by_bootstrap(model: RiskModel, scheme: Bootstrap, plan: Plan) -> BootstrapValidation:
    kept: dict[range, Replay] = {}
    if scheme.intervals == "two-stage":
        work, most = partial(two_stages, plan, scheme.inner), plan.batch_size // scheme.inner
        batches = list(plan.run(work, scheme.reps, "Bootstrap", max(most, 1)))
    else:
        one_stage = partial(_one_stage, plan, scheme.method != "optimism")
        done = list(plan.run(one_stage, scheme.reps, "Bootstrap"))
        batches = [batch for batch, _ in done]
        kept = {replay.members: replay for _, replay in done if replay}
    trials = Trials.joined(batches)
    trials.check_enough()
    return BootstrapValidation(model, plan, trials, scheme, Replays(plan, scheme.reps, kept))


def _one_stage(plan: Plan, out_of_bag: bool, members: range) -> tuple[Trials, Replay | None]:
    resamples = bootstrap(plan.whole, members, plan.grouping)
    if out_of_bag:
        resamples = replace(resamples, test=(resamples.train == 0).astype(float))
        return try_on(plan, resamples, on_population=False), None
    fits, trained, tested = replayed(plan, resamples, on_population=True)
    trials = measure_fits(plan, fits, resamples, trained, tested)
    replay = Replay.of(members, fits, trained, tested)
    return trials, replay if replay.worth_keeping else None
