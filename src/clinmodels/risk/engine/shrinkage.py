"""The factors of uniform shrinkage."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from clinmodels.numerics.arrays import Vector, known_mean, ratio
from clinmodels.numerics.designs import LineDesign
from clinmodels.numerics.newton import RESAMPLE_TOLERANCE
from clinmodels.numerics.ranks import TIE
from clinmodels.resampling.drawing import Grouping, bootstrap
from clinmodels.resampling.resamples import Resamples
from clinmodels.resampling.runner import split_batches
from clinmodels.risk.engine.family import Family
from clinmodels.risk.engine.fitting import Fitter
from clinmodels.risk.fits import Development

Runner = Callable[[Callable[[range], Vector], Sequence[range]], Iterable[Vector]]


def heuristic_factor(fitter: Fitter) -> Vector:
    """Van Houwelingen and le Cessie's, from the likelihood-ratio test of all candidates."""
    members, everything = np.arange(fitter.size), np.ones((fitter.size, fitter.design.width), bool)
    full = fitter.fit(members, everything, exact=False)
    statistic, df, _ = fitter.drop_test(members, full, everything)
    return np.maximum(statistic - df, 0) / np.maximum(statistic, 1e-300)


def bootstrap_factor(
    unshrunk: Development, family: Family, parent: Resamples, reps: int, run: Runner = map
) -> float:
    """The mean slope, on the parent's rows, of models of its resamples; NaN if none has one."""
    grouping = unshrunk.grouping("cluster" if parent.copies is not None else None)
    work = partial(_slopes, unshrunk, family, parent, grouping)
    slopes = np.concatenate(list(run(work, split_batches(reps, unshrunk.batch_size))))
    return float(np.clip(known_mean(slopes), 0, 1))


def _slopes(
    unshrunk: Development, family: Family, parent: Resamples, grouping: Grouping, members: range
) -> Vector:
    """By the model's own family, so that any centres get their intercepts refitted."""
    fits = unshrunk.replay(bootstrap(parent, members, grouping))
    linear = unshrunk.population_predictions(fits, "average").linear
    design, _, scale = LineDesign.standardised(linear, parent.train, TIE)
    fitter = Fitter(family, design, parent.repeated(len(linear)), RESAMPLE_TOLERANCE)
    line = fitter.fit(np.arange(len(linear)), np.ones((len(linear), 2), bool))
    sound = line.converged & ~line.diverged & line.free[:, 1]
    slopes = np.where(sound, ratio(line.parameters[:, 1], scale), np.nan)
    return np.where(fits.finite, slopes.reshape(len(members), -1).mean(axis=1), np.nan)
