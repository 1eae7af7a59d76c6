"""Validation by one split into a training part and a test part."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clinmodels.data.where import condition_values
from clinmodels.document import cells
from clinmodels.document.blocks import Block, Fact, Facts, Paragraph, Plot, Section
from clinmodels.errors import DataError, Error, OptionError, option, plural
from clinmodels.measures.centres import CentrePerformance
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Mask
from clinmodels.resampling.schemes import Split
from clinmodels.risk.cohort import Cohort, check_informative
from clinmodels.risk.models.base import RiskModel
from clinmodels.risk.sample import Sample
from clinmodels.validation.evaluating import evaluate_on
from clinmodels.validation.evaluation import Evaluation, Reading
from clinmodels.validation.internal import describing
from clinmodels.validation.internal.folds import dealt_ranks
from clinmodels.validation.internal.jackknife import widened
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.result import Validation, apparent_trials, measure_table

_RANGES = {"c_statistic": (0, 1), "somers_d": (-1, 1), "brier": (0, 1), "r2_nagelkerke": (0, 1)}


@dataclass(frozen=True, repr=False, eq=False)
class SplitValidation(Validation):
    """`model` is that of the training part, and `evaluation` is on the test part."""

    scheme: Split
    evaluation: Evaluation

    _method = "Split-sample validation"
    _centres_held_out = True

    @property
    def _procedure(self) -> str:
        test = (
            f"a random {cells.percent(self.scheme.test)} of the {self._drawn}"
            if self.scheme.test
            else f"the rows where {self.scheme.where}"
        )
        return f"We set aside {test} as a test part, and developed the model on the rest."

    @property
    def _by_centre(self) -> CentrePerformance | None:
        return self.evaluation._by_centre

    def _measures(self) -> pd.DataFrame:
        tested = self.evaluation.measures
        apparent = {name: value for name, value in self._apparent.items() if name in tested.index}
        table = measure_table(apparent, {name: tested.loc[name, "estimate"] for name in apparent})
        table = table.assign(lower=tested["lower"], upper=tested["upper"])
        values = self._without_each_centre or {}
        for name in table.index.intersection(list(values)):
            estimate, *limits = table.loc[name, ["corrected", "lower", "upper"]]
            wider = widened(estimate, np.array(limits), values[name])
            table.loc[name, ["lower", "upper"]] = wider.clip(*_RANGES.get(name, (-np.inf, np.inf)))
        return table

    @property
    def _judged(self) -> tuple[Cohort, Predictions]:
        return self.evaluation._cohort, self.evaluation._predictions

    def _scheme_blocks(self) -> list[Block]:
        cohort = self.evaluation._cohort
        rows = (
            f"{plural(len(cohort), 'row')}, with "
            f"{plural(int(cohort.outcome.events.sum()), 'event')}"
        )
        facts = [
            Fact("evaluation", self.evaluation.to_dict(), "Test part", rows),
            Fact("seed", self.seed, "Seed" if self.scheme.test or cohort.imputer else None),
        ]
        return [
            Facts(facts),
            describing.measure_block(self, "95% CI", "Test part"),
            Paragraph(f"{self._interval_note} {self.evaluation._imprecision}".strip()),
        ]

    def _report_sections(self) -> list[Section]:
        return [
            replace(s, title=f"Test part: {s.title.lower()}")
            for s in self.evaluation._detail_sections()
        ]

    def _plots(self) -> Mapping[str, Plot]:
        plots = {
            name: replace(plot, caption=f"Test part. {plot.caption}")
            for name, plot in self.evaluation._plots().items()
        }
        return {**plots, "training": super()._plots()["summary"]}


def validate_by_split(model: RiskModel, scheme: Split, plan: Plan) -> SplitValidation:
    development, data = model._rows("validate")
    cohort, tested = development.cohort, _test_rows(scheme, plan, data)
    parts = []
    for name, rows in (("training", ~tested), ("test", tested)):
        if not rows.any():
            raise DataError(f"The split leaves no rows in its {name} part.")
        parts.append(cohort.take(np.flatnonzero(rows), name))
        if not cohort.outcome.reaches(rows[None])[0]:
            raise DataError(
                f"In the split's {name} part, all follow-up ends before the horizon. Choose an "
                f"earlier {option('horizon', '--horizon')}, or another split."
            )
        check_informative(parts[-1])
    training, test = parts
    if scheme.where is not None and training.clusters and test.clusters:
        # The condition has settled the question: are the test part's centres known ones?
        new = set(test.clusters.names).isdisjoint(training.clusters.names)
        unit = "cluster" if new else "row"
        if scheme.unit not in (None, unit):
            raise OptionError(
                f"The condition splits the {'centres' if new else 'patients of a centre'}, so the "
                f"unit is {unit!r}."
            )
        plan = replace(
            plan,
            grouping=development.grouping(unit),
            use=plan.use._replace(kind="average" if new else "conditional"),
        )
    try:
        fitted = model._redeveloped(
            development.recipe, Sample(training, development.sample.terms), data, plan.seed
        )
    except Error as error:
        raise type(error)(f"In the training part: {error}") from None
    plan = replace(plan, development=fitted._rows("validate")[0])
    centre_of = np.full(len(test), -1)
    if training.clusters and test.clusters and plan.use.kind == "conditional":
        centre_of = pd.Index(training.clusters.names).get_indexer(test.clusters.names)[
            test.clusters.of
        ]
    evaluation = evaluate_on(fitted, test, centre_of, plan.use, plan.seed, Reading(plan.groups))
    trials = apparent_trials(
        plan, plan.development.predictions(plan.development.fits, plan.whole, plan.use)
    )
    found = evaluation.measures["estimate"].reindex(list(trials.test))
    trials = replace(trials, test={name: np.array([value]) for name, value in found.items()})
    return SplitValidation(fitted, plan, trials, scheme, evaluation)


def _test_rows(scheme: Split, plan: Plan, data: pd.DataFrame) -> Mask:
    if scheme.test is not None:
        # Every so-manyth of the line-up, so that each stratum gives its share.
        ranks = dealt_ranks(plan, 0)
        return np.floor((ranks + 1) * scheme.test + 0.5) > np.floor(ranks * scheme.test + 0.5)
    met = condition_values(data, str(scheme.where))[plan.development.cohort.rows]
    if unknown := int(np.isnan(met).sum()):
        raise DataError(
            f"For {plural(unknown, 'row')}, a missing value leaves it open whether "
            f"{scheme.where}. Leave those rows out, or place them with missing() in the condition."
        )
    return met == 1
