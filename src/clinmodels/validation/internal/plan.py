"""What a validation is asked to do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from clinmodels.resampling.drawing import Grouping
from clinmodels.resampling.resamples import Resamples
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.risk.fits import Development, Use

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    """It holds the model's own columns, and never the table, since it may travel to a cluster."""

    development: Development
    grouping: Grouping
    use: Use
    seed: int
    groups: int  # of the Hosmer-Lemeshow test
    n_jobs: int | None
    scheduler: str | None
    batch_size: int

    @property
    def whole(self) -> Resamples:
        return Resamples.whole(len(self.development.sample), self.seed)

    def run(
        self, work: Callable[[range], T], total: int, label: str, most: int | None = None
    ) -> Iterator[T]:
        batches = split_batches(total, most or self.batch_size)
        return run_batches(work, batches, self.n_jobs, label, self.scheduler)
