"""A batch of resamples, as counts of the sample's rows."""

from dataclasses import dataclass, replace

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, members_of
from clinmodels.resampling.seeds import uniforms


@dataclass(frozen=True)
class Resamples:
    train: Batch  # (batch, n): how often each row is fitted
    test: Batch  # (batch, n), or (1, n) for all: how often each row is judged
    seed: int
    place: tuple[int, ...] = ()  # tells this batch's random streams from any other's
    # (batch, centres), where whole centres are drawn: how often each was. Its copies are separate
    # centres, and `train` holds the total of their rows.
    copies: Batch | None = None

    @classmethod
    def whole(cls, rows: int, seed: int) -> "Resamples":
        """The sample itself, as a batch of one."""
        ones = np.ones((1, rows))
        return cls(ones, ones, seed)

    def __len__(self) -> int:
        return len(self.train)

    def take(self, members: Indices) -> "Resamples":
        copies = None if self.copies is None else self.copies[members]
        test = members_of(self.test, members)
        return replace(self, train=self.train[members], test=test, copies=copies)


def bootstrap(parent: Resamples, members: range) -> Resamples:
    """Draws with replacement from a batch of one, which is then what they are tested on."""
    size = parent.train.shape[1]
    pool = np.repeat(np.arange(size), parent.train[0].astype(np.intp))
    draws = uniforms(parent.seed, members, len(pool), *parent.place)
    draws *= len(pool)
    chosen = pool.take(draws.astype(np.intp))
    chosen += size * np.arange(len(members))[:, None]
    counts = np.bincount(chosen.ravel(), minlength=size * len(members)).reshape(-1, size)
    return Resamples(
        counts.astype(float), parent.train, parent.seed, (*parent.place, members.start)
    )
