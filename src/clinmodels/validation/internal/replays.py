"""The predictions of a bootstrap's models, for the figures that are drawn only when asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Mask
from clinmodels.resampling.drawing import bootstrap
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.risk.fits import Fits
from clinmodels.validation.internal.plan import Plan
from clinmodels.validation.internal.trials import replayed

T = TypeVar("T")
_MOST_KEPT_CELLS = 2_000_000


class Replay(NamedTuple):
    members: range
    usable: Mask
    finite: Mask
    trained: Predictions  # as their own resamples have the rows
    tested: Predictions  # as the sample has them

    @classmethod
    def of(
        cls, members: range, fits: Fits, trained: Predictions, tested: Predictions | None
    ) -> "Replay":
        return cls(members, fits.usable, fits.finite, trained, tested or trained)

    @property
    def worth_keeping(self) -> bool:
        """The first so many are, so that memory stays level however many there are."""
        cells = self.trained.linear.size // len(self.members)
        return cells * self.members.stop <= _MOST_KEPT_CELLS


@dataclass(frozen=True)
class Replays:
    """A batch that was not kept is replayed again, to the same result."""

    plan: Plan
    reps: int
    kept: Mapping[range, Replay]

    def each(self, work: Callable[[Replay], T], label: str, most: int | None = None) -> Iterator[T]:
        """Over the batches that hold the first `most` resamples."""
        plan, most = self.plan, most or self.reps
        batches = [b for b in split_batches(self.reps, plan.batch_size) if b.start < most]
        return run_batches(partial(self._on, work), batches, plan.n_jobs, label, plan.scheduler)

    def _on(self, work: Callable[[Replay], T], members: range) -> T:
        if members in self.kept:
            return work(self.kept[members])
        resamples = bootstrap(self.plan.whole, members, self.plan.grouping)
        return work(Replay.of(members, *replayed(self.plan, resamples, on_population=True)))
