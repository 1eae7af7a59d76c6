"""A batch of resamples, as counts of the sample's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, members_of
from clinmodels.resampling.seeds import stream


class Purpose(IntEnum):
    """What random numbers are for. No resample's number is this large, so no streams collide."""

    IMPUTING = 1 << 30
    BEDSIDE = (1 << 30) + 1
    TUNING = (1 << 30) + 2
    SHRINKING = (1 << 30) + 3
    LEARNING = (1 << 30) + 4
    DEALING = (1 << 30) + 5
    NESTING = (1 << 30) + 6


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

    @classmethod
    def joined(cls, parts: Sequence["Resamples"]) -> "Resamples":
        """One batch, with the random streams of the first part."""
        copies = [part.copies for part in parts if part.copies is not None]
        return replace(
            parts[0],
            train=np.concatenate([part.train for part in parts]),
            test=np.concatenate([np.broadcast_to(part.test, part.train.shape) for part in parts]),
            copies=np.concatenate(copies) if copies else None,
        )

    def __len__(self) -> int:
        return len(self.train)

    def take(self, members: Indices) -> "Resamples":
        copies = None if self.copies is None else self.copies[members]
        test = members_of(self.test, members)
        return replace(self, train=self.train[members], test=test, copies=copies)

    def repeated(self, times: int) -> "Resamples":
        """With each member that many times in a row."""
        return self if times == 1 else self.take(np.arange(len(self)).repeat(times))

    def part(self, members: range, purpose: Purpose) -> "Resamples":
        """Some members, with random streams of their own."""
        return replace(self.take(np.array(members)), place=(*self.place, purpose, members.start))

    def random(self, purpose: Purpose) -> np.random.Generator:
        return stream(self.seed, *self.place, purpose)
