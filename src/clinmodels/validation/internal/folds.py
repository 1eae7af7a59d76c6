"""Cross-validation: every row is predicted by a model that never saw it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinmodels.document.blocks import Block, Facts, Plot
from clinmodels.errors import OptionError, option
from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Batch, Indices, Vector, known_mean
from clinmodels.resampling.drawing import held_out, shuffled_ranks
from clinmodels.resampling.resamples import Purpose
from clinmodels.resampling.schemes import KFold
from clinmodels.resampling.seeds import stream
from clinmodels.risk.fits import Status
from clinmodels.risk.models.base import RiskModel
from clinmodels.validation.internal import describing
from clinmodels.validation.internal.measuring import joined_measures, measure
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.result import Validation
from clinmodels.validation.internal.trials import Trials, measure_fits, replayed

_RANKS = ("c_statistic", "somers_d")


class _Fold(NamedTuple):
    rows: Indices
    status: int
    linear: Batch  # (sets, rows)
    risks: Batch
    level: float  # its model's mean linear predictor, over all rows


class OutOfFold(NamedTuple):
    predictions: Predictions
    status: Indices  # of the model that predicted each row
    levels: Vector  # likewise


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
        measured = (
            "The measures come from the pooled predictions for all folds; for C, the folds' models "
            "were first given the same mean."
            if self._plan.grouping.whole_centres
            else "C is the mean over the folds; the other measures come from the pooled "
            "predictions for all folds."
        )
        return (
            f"We dealt the {self._drawn} into {self.scheme.k} folds{again} and tested on each fold "
            f"a model developed, with every step repeated, on the others. {measured}"
        )

    def _measures(self) -> pd.DataFrame:
        # Pairs from two folds compare two models. But a fold of whole centres has few pairs from
        # two centres, or none, so a pooled C cannot do without them.
        by_fold = () if self._plan.grouping.whole_centres else (*_RANKS, "c_within")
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


def cross_validate(
    plan: Plan, deal: Callable[[int], Indices], k: int, repeats: int
) -> tuple[Trials, Measures, OutOfFold]:
    batches: list[Trials] = []

    def folds() -> Iterator[_Fold]:
        for trials, found in plan.run(partial(_try_folds, plan, deal, k), k * repeats, "Folds"):
            batches.append(trials)
            yield from found

    kept: list[OutOfFold] = []
    pooled, waiting = [], folds()
    while round_ := list(islice(waiting, k)):
        assembled = _assembled(round_)
        kept = kept or [assembled]
        pooled.append(_pooled_measures(plan, assembled))
    trials = Trials.joined(batches)
    trials.check_enough()
    return trials, joined_measures(pooled), kept[0]


def _try_folds(
    plan: Plan, deal: Callable[[int], Indices], k: int, members: range
) -> tuple[Trials, list[_Fold]]:
    repeats, folds = np.divmod(members, k)
    fold_of = np.stack([deal(repeat) for repeat in range(repeats[0], repeats[-1] + 1)])
    resamples = held_out(fold_of[repeats - repeats[0]], folds, plan.seed, (members.start,))
    development = plan.development
    fits, predictions, _ = replayed(plan, resamples, on_population=False)
    if plan.grouping.whole_centres:  # one centre may hold all the long follow-up
        short = fits.usable & ~development.cohort.outcome.reaches(resamples.train)
        fits = replace(fits, status=np.where(short, Status.TOO_SHORT, fits.status))
    linear, risks = (
        values.reshape(len(members), -1, values.shape[1])
        for values in (predictions.linear, development.cohort.outcome.risks(predictions))
    )
    found = [
        _Fold(
            rows,
            fits.status[member],
            linear[member][:, rows],
            risks[member][:, rows],
            linear[member].mean(),
        )
        for member, rows in enumerate(map(np.flatnonzero, resamples.test))
    ]
    return measure_fits(plan, fits, resamples, predictions), found


def _assembled(folds: list[_Fold]) -> OutOfFold:
    order = np.concatenate([fold.rows for fold in folds]).argsort()
    linear = np.concatenate([fold.linear for fold in folds], axis=1)
    risks = np.concatenate([fold.risks for fold in folds], axis=1)
    fold_of = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])[order]
    status, levels = np.array([f.status for f in folds]), np.array([f.level for f in folds])
    return OutOfFold(Predictions(linear, risks).take(order), status[fold_of], levels[fold_of])


def _pooled_measures(plan: Plan, found: OutOfFold) -> Measures:
    """The rows of separated folds count for the Brier score only."""
    sides = [
        Weighting((found.status < worst).astype(float)[None])
        for worst in (Status.SEPARATED, Status.ONE_CLASS)
    ]
    cohort = plan.development.cohort
    finite, usable = measure(cohort, found.predictions, sides, np.ones(1, bool))
    if not (found.status == Status.FITTED).any():  # the folds differ only in their intercepts
        finite["calibration_slope"] = np.full(1, np.nan)
    if plan.grouping.whole_centres:
        # Leaving out a centre of high risk lowers the intercept that it is then judged by.
        levelled = Predictions(found.predictions.linear - found.levels)
        (ranked,) = measure(cohort, levelled, sides[:1], np.zeros(1, bool))
        finite |= {name: ranked[name] for name in _RANKS}
    return {**finite, "brier": usable["brier"]}
