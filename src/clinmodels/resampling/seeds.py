"""Random streams that depend on the seed and the resample's number, and on nothing else."""

import secrets

import numpy as np

from clinmodels.errors import check_count, option
from clinmodels.numerics.arrays import Batch


def settle_seed(seed: int | None) -> int:
    """The user's seed, or a new one that is short enough to copy from the output."""
    if seed is None:
        return secrets.randbelow(1_000_000)
    check_count(option("seed", "--seed"), seed, least=0)
    return int(seed)


def stream(seed: int, *place: int) -> np.random.Generator:
    """An independent generator for each `place` under one seed."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=place)))


def uniforms(seed: int, members: range, length: int, *place: int) -> Batch:
    """`length` uniform numbers for each member, the same in whichever batch it falls.

    Member i owns the i-th stretch of one stream. A generator apiece would cost more than a small
    model's fit.
    """
    bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=place))
    bits.advance(members.start * length)  # a double takes exactly one draw
    return np.random.Generator(bits).random((len(members), length))
