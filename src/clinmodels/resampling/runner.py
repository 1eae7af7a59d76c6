"""The one parallel loop. Only the outermost loop of a job goes through it."""

import contextvars
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from clinmodels.errors import check_count, option
from clinmodels.resampling.progress import progress_bar

T = TypeVar("T")


def split_batches(total: int, most: int) -> list[range]:
    """Consecutive batches of nearly equal size, none larger than `most`.

    The boundaries must never depend on the number of workers, or rounding would.
    """
    count = -(-total // max(most, 1))
    count += count % 2 if count > 1 else 0  # an odd batch would leave a core idle at the end
    count = min(count, total)
    return [range(total * part // count, total * (part + 1) // count) for part in range(count)]


def run_batches(
    work: Callable[[range], T], batches: Sequence[range], n_jobs: int | None, label: str
) -> Iterator[T]:
    """Each batch's result, in order. Few are computed ahead, so memory stays level."""
    workers = _workers(n_jobs)
    # One BLAS thread a worker is fastest, and gives the same bits for any number of workers.
    with (
        _blas().limit(limits=1),
        progress_bar(label, sum(map(len, batches))) as advance,
        ThreadPoolExecutor(workers) as pool,
    ):
        waiting = deque(batches)
        running: deque[tuple[range, Future[T]]] = deque()
        try:
            while waiting or running:
                while waiting and len(running) < 2 * workers:
                    batch = waiting.popleft()
                    running.append(
                        (batch, pool.submit(contextvars.copy_context().run, work, batch))
                    )
                batch, future = running.popleft()
                yield future.result()
                advance(len(batch))
        finally:
            pool.shutdown(cancel_futures=True)


def _workers(n_jobs: int | None) -> int:
    if n_jobs is None or n_jobs == -1:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    check_count(option("n_jobs", "--jobs"), n_jobs)
    return n_jobs


@cache
def _blas() -> Any:
    """Kept, since finding the loaded libraries takes milliseconds."""
    return ThreadpoolController()
