"""Ridge and lasso fits, with their strength chosen by cross-validation inside each resample."""

from dataclasses import replace

import numpy as np

from clinmodels.numerics.approach import value_of
from clinmodels.numerics.arrays import Batch, Indices, Vector, diagonals, ratio
from clinmodels.numerics.designs import Design, row_blocks
from clinmodels.numerics.newton import Solution, maximise
from clinmodels.numerics.penalised import LassoPenalised, RidgePenalised, snapped
from clinmodels.numerics.remembered import Remembered
from clinmodels.resampling.drawing import shuffled_ranks
from clinmodels.resampling.resamples import Purpose, Resamples
from clinmodels.risk.engine.fitting import Fitter
from clinmodels.risk.penalties import Lasso, Tuned

_PATH_TOLERANCE = 1e-4


def tuned_fit(penalty: Tuned, fitter: Fitter, events: Vector) -> tuple[Solution, Vector]:
    """Every member's fit, and its strength."""
    path = _Path(penalty, fitter, fitter.design, fitter.each)
    if penalty.strength is None:
        strength = _cross_validated(penalty, fitter, path.grid(), events)
    else:
        strength = np.full(fitter.size, float(penalty.strength))
    places = np.arange(len(fitter.each))
    fit, _ = path.fit(places, strength.repeat(fitter.sets), fitter.empty, fitter.tolerance)
    return fitter.pooled(replace(fit, free=fit.free & (fit.parameters != 0))), strength


class _Path:
    """Fits at any strength, on glmnet's scale: per row, for columns of variance 1."""

    def __init__(
        self, penalty: Tuned, fitter: Fitter, design: Design, resamples: Resamples
    ) -> None:
        self.lasso, self.fitter = isinstance(penalty, Lasso), fitter
        self.likelihood = fitter.family.likelihood(design, resamples)
        counts, self.rows = resamples.train, resamples.train.sum(axis=1, keepdims=True)
        blocks = row_blocks(len(counts), counts.shape[1], design.width)
        moments = sum(design.gram(counts[:, rows], rows) for rows in blocks) / self.rows[:, None]
        variances = diagonals(moments) - np.square(moments[:, 0])
        self.free = fitter.free(variances > 1e-10)
        variances = np.where(variances > 1e-10, variances, 0)
        self.scales = self.rows * (np.sqrt(variances) if self.lasso else variances)

    def fit(
        self, members: Indices, strength: Vector, start: Batch, tolerance: float
    ) -> tuple[Solution, Vector]:
        """With the log-likelihood, free of the penalty."""
        free = self.free[members]
        objective = (LassoPenalised if self.lasso else RidgePenalised)(
            self.likelihood.take(members), strength[:, None] * self.scales[members], free
        )
        fit = maximise(objective, start * free, free, tolerance, finite=True)
        fit = replace(fit, parameters=snapped(fit.parameters))
        return fit, fit.value + objective.cost(fit.parameters)

    def grid(self) -> Batch:
        """(resamples, steps): from a strength that leaves nearly nothing to one that takes none."""
        _, gradient, information = self.likelihood.evaluate(self.fitter.empty)
        scales = np.where(self.scales > 0, self.scales, np.inf)
        curvature, rows = diagonals(information), self.rows.max()
        if self.lasso:
            strongest = 1.001 * (np.abs(gradient) / scales).max(axis=1)
            weakest = 0.02 * (np.sqrt(curvature) / scales).max(axis=1)  # in standard errors
            weakest, steps = np.minimum(weakest, strongest / 10), 12 + int(2 * np.log(rows))
        else:
            strongest = 50 * (curvature / scales).max(axis=1)
            weakest, steps = np.full_like(strongest, 0.05 / rows), 8 + int(1.5 * np.log(rows))
        first, last = np.maximum([strongest, weakest], 1e-12)[:, :: self.fitter.sets]
        return np.geomspace(first, last, steps, axis=1)


def _cross_validated(penalty: Tuned, fitter: Fitter, grid: Batch, events: Vector) -> Vector:
    """The strength with the least held-out deviance. All copies of a row share a fold.

    A fold's part is the log-likelihood of all rows less that of its training rows, which also
    serves where the likelihood is not a sum over rows (Verweij and van Houwelingen 1993).
    """
    k, each = penalty.folds, fitter.each
    strata = np.where(fitter.resamples.train > 0, events, 2.0)
    fold_of = shuffled_ranks(strata, fitter.resamples.random(Purpose.TUNING)) % k
    outside = fold_of.repeat(fitter.sets, axis=0)[:, None] != np.arange(k)[:, None]
    owners = np.arange(len(each)).repeat(k)
    everything = each.take(owners)
    folds = replace(everything, train=everything.train * outside.reshape(len(owners), -1))
    design = fitter.design.take(owners)
    path = _Path(penalty, fitter, design, folds)
    whole = fitter.family.likelihood(design, everything)

    scores = np.full(grid.shape, -np.inf)
    active, parameters, share = np.arange(fitter.size), fitter.empty[owners], k * fitter.sets
    path.likelihood = Remembered.at(path.likelihood, parameters)
    for step in range(grid.shape[1]):
        members = (share * active[:, None] + np.arange(share)).ravel()
        strength = grid[active, step].repeat(share)
        fit, fitted = path.fit(members, strength, parameters[members], _PATH_TOLERANCE)
        parameters[members] = fit.parameters
        held_out = value_of(whole.take(members), fit.parameters) - fitted
        scores[active, step] = np.nan_to_num(held_out.reshape(-1, share).sum(axis=1), nan=-np.inf)
        best = scores[active].max(axis=1)
        # Far past the best strength, weaker ones only overfit more, and are slow to fit.
        active = active[scores[active, step] >= best - 5 * fitter.sets - 0.02 * np.abs(best)]
        if not active.size:
            break
    return _peak(grid, scores)


def _peak(grid: Batch, scores: Batch) -> Vector:
    """The top of the parabola, in log strength, through the best score and its neighbours."""
    members, best = np.arange(len(grid)), scores.argmax(axis=1)
    padded = np.pad(
        np.where(np.isfinite(scores), scores, np.nan), ((0, 0), (1, 1)), constant_values=np.nan
    )
    before, top, after = (padded[members, best + offset] for offset in range(3))
    shift = np.nan_to_num(ratio(after - before, 2 * (2 * top - before - after)), posinf=0, neginf=0)
    return grid[members, best] * (grid[:, 1] / grid[:, 0]) ** shift
