"""Predicting every row by a model that never saw it, and measuring those predictions together."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Batch, Indices
from clinmodels.numerics.ranks import TIE, Ranking, mid_ranks
from clinmodels.resampling.drawing import held_out
from clinmodels.risk.classifier import Classification
from clinmodels.risk.fits import Status
from clinmodels.validation.internal.measuring import joined_measures, measure
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.trials import Trials, measure_fits, replayed

RANK_MEASURES = ("c_statistic", "somers_d")
_LINE_MEASURES = ("calibration_slope", "r2_nagelkerke")


class _Fold(NamedTuple):
    rows: Indices
    status: int
    scales: Batch  # (scales, sets, rows): linear predictors, risks and any `_common_scales`


class OutOfFold(NamedTuple):
    predictions: Predictions
    status: Indices  # of the model that predicted each row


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
        order = np.concatenate([fold.rows for fold in round_]).argsort()
        status = np.concatenate([np.full(len(fold.rows), fold.status) for fold in round_])
        linear, risks, *common = np.concatenate([f.scales for f in round_], axis=2).take(order, 2)
        assembled = OutOfFold(Predictions(linear, risks), status[order])
        kept = kept or [assembled]
        pooled.append(_pooled_measures(plan, assembled, common))
    trials = Trials.joined(batches)
    trials.check_enough()
    return trials, joined_measures(pooled), kept[0]


def needs_common_scales(plan: Plan) -> bool:
    """A classifier's risks for the rows that it has memorised are no yardstick for the others."""
    return plan.grouping.whole_centres and not isinstance(plan.development, Classification)


def _try_folds(
    plan: Plan, deal: Callable[[int], Indices], k: int, members: range
) -> tuple[Trials, list[_Fold]]:
    repeats, folds = np.divmod(members, k)
    fold_of = np.stack([deal(repeat) for repeat in range(repeats[0], repeats[-1] + 1)])
    resamples = held_out(fold_of[repeats - repeats[0]], folds, plan.seed, (members.start,))
    outcome = plan.development.cohort.outcome
    fits, predictions, _ = replayed(plan, resamples, on_population=False)
    if plan.grouping.whole_centres:  # one centre may hold all the long follow-up
        short = fits.usable & ~outcome.reaches(resamples.train)
        fits = replace(fits, status=np.where(short, Status.TOO_SHORT, fits.status))
    scales = [predictions.linear, outcome.risks(predictions)]
    scales += _common_scales(predictions.linear) if needs_common_scales(plan) else []
    by_member = [scale.reshape(len(members), -1, scale.shape[1]) for scale in scales]
    found = [
        _Fold(rows, fits.status[member], np.stack([scale[member][:, rows] for scale in by_member]))
        for member, rows in enumerate(map(np.flatnonzero, resamples.test))
    ]
    return measure_fits(plan, fits, resamples, predictions), found


def _common_scales(linear: Batch) -> list[Batch]:
    """Each model's linear predictors about their mean, and their mid-ranks, over all rows.

    Leaving out a centre of high risk lowers the intercept that it is then judged by. Pooled as they
    are, the predictions would have too low a slope and C.
    """
    ranking = Ranking(linear, TIE)
    sizes = ranking.totals(np.ones((1, linear.shape[1])))
    ranks = mid_ranks(sizes).take(ranking.cells)
    return [linear - linear.mean(axis=1, keepdims=True), ranks / linear.shape[1]]


def _pooled_measures(plan: Plan, found: OutOfFold, common: list[Batch]) -> Measures:
    """The rows of separated folds count for C and the Brier score only."""
    cohort, everyone = plan.development.cohort, np.ones(1, bool)
    sides = [
        Weighting((found.status < worst).astype(float)[None])
        for worst in (Status.SEPARATED, Status.ONE_CLASS)
    ]
    finite, usable = measure(cohort, found.predictions, sides, everyone)
    if common:
        (levelled,) = measure(cohort, Predictions(common[0]), sides[:1], everyone)
        (ranked,) = measure(cohort, Predictions(common[1]), sides[1:], ~everyone)
        finite |= {name: levelled[name] for name in _LINE_MEASURES}
        finite |= {name: ranked[name] for name in RANK_MEASURES}
    if not (found.status == Status.FITTED).any():  # the folds differ only in their intercepts
        finite["calibration_slope"] = np.full(1, np.nan)
    return {**finite, "brier": usable["brier"]}
