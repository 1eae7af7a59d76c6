"""Validation by k folds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Block, Facts, Plot
from clinmodels.errors import OptionError, option
from clinmodels.measures.outcomes import Measures
from clinmodels.numerics.arrays import Indices, known_mean
from clinmodels.resampling.drawing import shuffled_ranks
from clinmodels.resampling.resamples import Purpose
from clinmodels.resampling.schemes import KFold
from clinmodels.resampling.seeds import stream
from clinmodels.risk.fits import Status
from clinmodels.risk.models.base import RiskModel
from clinmodels.validation.internal import describing
from clinmodels.validation.internal.out_of_fold import (
    RANK_MEASURES,
    OutOfFold,
    cross_validate,
    needs_common_scales,
)
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.result import Validation


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Validation):
    """What k-fold and leaving out centres share."""

    _pooled: Measures  # of each repeat's out-of-fold predictions
    _first: OutOfFold

    @property
    def _holds_out(self) -> bool:
        return True

    def _plots(self) -> Mapping[str, Plot]:
        from clinmodels.validation.figures import calibration_figure

        rows = np.flatnonzero(self._first.status < Status.ONE_CLASS)
        assessment = self._development.cohort.outcome.take(rows).assess(
            self._first.predictions.take(rows)
        )
        caption = "Calibration of the predictions for held-out rows, in the first round of folds."
        return {
            **super()._plots(),
            "calibration": Plot(caption, lambda: calibration_figure(assessment, self._plan.groups)),
        }


@dataclass(frozen=True, repr=False, eq=False)
class KFoldValidation(CrossValidation):
    scheme: KFold

    @property
    def _method(self) -> str:
        repeats = self.scheme.repeats
        return f"{self.scheme.k}-fold cross-validation" + (
            f" ({repeats:,} times)" if repeats > 1 else ""
        )

    @property
    def _procedure(self) -> str:
        again = f", {self.scheme.repeats:,} times over," if self.scheme.repeats > 1 else ""
        pooled = "come from the pooled predictions for all folds."
        measured = f"C is the mean over the folds; the other measures {pooled}"
        if self._plan.grouping.whole_centres:
            measured = f"The measures {pooled}"
        if needs_common_scales(self._plan):
            measured += (
                " Each model's predictions were first ranked, for C, and centred, for the slope "
                "and R2, among its predictions for all patients."
            )
        return (
            f"We dealt the {self._drawn} into {self.scheme.k} folds{again} and tested on each fold "
            f"a model developed, with every step repeated, on the others. {measured}"
        )

    def _measures(self) -> pd.DataFrame:
        # Pairs from two folds compare two models. But a fold of whole centres has few pairs from
        # two centres, or none, so a pooled C cannot do without them.
        by_fold = () if self._plan.grouping.whole_centres else (*RANK_MEASURES, "c_within")
        sources = {
            name: self._trials.test if name in by_fold else self._pooled for name in self._apparent
        }
        return self._with_shifted_interval(
            {name: known_mean(source[name]) for name, source in sources.items()}
        )

    def _scheme_blocks(self) -> list[Block]:
        return [
            *describing.shifted_blocks(self, "Cross-validated"),
            Facts(describing.resample_facts(self._trials, self.seed, "Folds")),
        ]


def validate_by_folds(model: RiskModel, scheme: KFold, plan: Plan) -> KFoldValidation:
    cohort = plan.development.cohort
    events = int(cohort.outcome.events.sum())
    most, noun = (
        (events, "events")
        if not cohort.is_binary or 2 * events <= len(cohort)
        else (len(cohort) - events, "non-events")
    )
    if plan.grouping.whole_centres and cohort.clusters:
        most, noun = len(cohort.clusters), "centres"
    if scheme.k > most:
        raise OptionError(
            f"{most:,} {noun} cannot fill {scheme.k:,} folds. Lower {option('k', '--folds')}."
        )
    trials, pooled, first = cross_validate(
        plan, lambda repeat: dealt_ranks(plan, repeat) % scheme.k, scheme.k, scheme.repeats
    )
    return KFoldValidation(model, plan, trials, scheme, pooled, first)


def dealt_ranks(plan: Plan, repeat: int) -> Indices:
    """Each row's place in a random line-up: of whole centres, or by outcome.

    Not by centre too: a centre's event rate would then be the same in every fold, and its fitted
    intercept would tell the test rows' outcomes.
    """
    random, centre_of = stream(plan.seed, Purpose.DEALING, repeat), plan.grouping.centre_of
    if centre_of is not None and plan.grouping.whole_centres:
        return random.permutation(centre_of.max() + 1)[centre_of]
    return shuffled_ranks(plan.development.cohort.outcome.events, random)
