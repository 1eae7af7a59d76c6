"""The one parallel loop. Only the outermost loop of a job goes through it."""

import contextvars
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from clinmodels.data.limits import MOST_JOBS
from clinmodels.errors import OptionError, check_count, option
from clinmodels.resampling.progress import progress_bar

T = TypeVar("T")


class Pool(NamedTuple):
    submit: Callable[[range], Future[Any]]
    workers: int


def split_batches(total: int, most: int, even: bool = True) -> list[range]:
    """Consecutive batches of nearly equal size, none larger than `most`.

    The boundaries must never depend on the number of workers, or rounding would.
    """
    count = -(-total // max(most, 1))
    if even and count > 1:
        count += count % 2  # an odd batch would leave a core idle at the end
    count = min(count, total)
    return [range(total * part // count, total * (part + 1) // count) for part in range(count)]


def run_batches(
    work: Callable[[range], T],
    batches: Sequence[range],
    n_jobs: int | None,
    label: str,
    scheduler: str | None = None,
) -> Iterator[T]:
    """Each batch's result, in order. Few are computed ahead, so memory stays level."""
    with (
        _pool(work, n_jobs, scheduler) as pool,
        progress_bar(label, sum(map(len, batches))) as advance,
    ):
        waiting = deque(batches)
        running: deque[tuple[range, Future[T]]] = deque()
        while waiting or running:
            while waiting and len(running) < 2 * pool.workers:
                batch = waiting.popleft()
                running.append((batch, pool.submit(batch)))
            batch, future = running.popleft()
            yield future.result()
            advance(len(batch))


def one_blas_thread() -> Any:
    """One a worker is fastest, and gives the same bits for any number of workers."""
    return _blas().limit(limits=1)


def _pool(
    work: Callable[[range], Any], n_jobs: int | None, scheduler: str | None
) -> AbstractContextManager[Pool]:
    if scheduler is None:
        return _threads(work, _workers(n_jobs))
    if n_jobs is not None:
        raise OptionError(
            f"{option('n_jobs', '--jobs')} counts this machine's cores, so it cannot go with "
            f"{option('scheduler', '--scheduler')}."
        )
    from clinmodels.resampling.cluster import dask_pool

    return dask_pool(work, scheduler)


@contextmanager
def _threads(work: Callable[[range], Any], workers: int) -> Iterator[Pool]:
    # Having freed a block this large, glibc keeps smaller ones for reuse. It would otherwise hand
    # each working array back to the system, and fault it in again.
    np.empty(32_000_000, np.uint8)
    threads = ThreadPoolExecutor(workers)
    with one_blas_thread():
        try:
            yield Pool(lambda b: threads.submit(contextvars.copy_context().run, work, b), workers)
        finally:  # Ctrl-C does not wait for the batches under way
            threads.shutdown(wait=False, cancel_futures=True)


def _workers(n_jobs: int | None) -> int:
    if n_jobs is None or (isinstance(n_jobs, int) and n_jobs == -1):
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    check_count(option("n_jobs", "--jobs"), n_jobs, most=MOST_JOBS)
    return n_jobs


@cache
def _blas() -> Any:
    """Kept, since finding the loaded libraries takes milliseconds."""
    return ThreadpoolController()
