"""Drawing resamples: with replacement, or by dealing rows into folds."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector
from clinmodels.resampling.resamples import Resamples
from clinmodels.resampling.seeds import uniforms


@dataclass(frozen=True)
class Grouping:
    """What is drawn: rows, rows within their centres, or whole centres."""

    centre_of: Indices | None = None
    whole_centres: bool = False


def bootstrap(parent: Resamples, members: range, grouping: Grouping) -> Resamples:
    """Draws with replacement from a batch of one, which is then what they are tested on."""
    place = (*parent.place, members.start)
    if grouping.centre_of is None or not grouping.whole_centres:
        train = _draw(parent, members, parent.train[0], grouping.centre_of)
        return Resamples(train, parent.train, parent.seed, place)
    present = np.sign(np.bincount(grouping.centre_of, parent.train[0]))
    held = present if parent.copies is None else parent.copies[0]
    copies = _draw(parent, members, held, None)
    train = copies[:, grouping.centre_of] * (parent.train / np.maximum(held, 1)[grouping.centre_of])
    return Resamples(train, parent.train, parent.seed, place, copies)


def _draw(parent: Resamples, members: range, held: Vector, strata: Indices | None) -> Batch:
    """How often each thing is drawn, from a pool that holds it `held` times."""
    size = len(held)
    pool = np.repeat(np.arange(size), held.astype(np.intp))
    draws = uniforms(parent.seed, members, len(pool), *parent.place)
    if strata is None:
        draws *= len(pool)
        chosen = draws.astype(np.intp)
    else:
        pool = pool[strata[pool].argsort(kind="stable")]
        sizes = np.bincount(strata[pool])
        draws *= sizes.repeat(sizes)
        chosen = draws.astype(np.intp) + (sizes.cumsum() - sizes).repeat(sizes)
    if strata is not None or (held != 1).any():
        chosen = pool.take(chosen)
    chosen += size * np.arange(len(members))[:, None]
    return (
        np.bincount(chosen.ravel(), minlength=size * len(members)).reshape(-1, size).astype(float)
    )


def shuffled_ranks(strata: Batch, random: np.random.Generator) -> Indices:
    """Each thing's place when they are lined up by stratum, in random order within each.

    Dealing from that line gives every fold its share of every stratum.
    """
    order = (strata + random.random(strata.shape)).argsort(axis=-1)
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(order.shape[-1]), axis=-1)
    return ranks


def held_out(fold_of: Indices, folds: Indices, seed: int, place: tuple[int, ...]) -> Resamples:
    """Each member is tested on the rows of its fold, and fitted to all others."""
    test = (fold_of == folds[:, None]).astype(float)
    return Resamples(1 - test, test, seed, place)
