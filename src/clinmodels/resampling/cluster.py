"""Running batches on a Dask cluster. Only here do data ever leave this machine."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from clinmodels import __version__
from clinmodels.errors import ClusterError
from clinmodels.resampling.runner import Pool, one_blas_thread

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 60


@contextmanager
def dask_pool(work: Callable[[range], Any], address: str) -> Iterator[Pool]:
    """The work, with its data, is one task's result, which each worker fetches once.

    Unlike scattered data, that can be made again when the workers that hold it die.
    """
    try:
        import cloudpickle
        import dask
        import distributed
    except ImportError:
        raise ClusterError(
            'A scheduler needs Dask: install clinmodels with its "dask" extra.'
        ) from None
    if not isinstance(address, str):
        raise ClusterError(
            f"The scheduler must be an address such as tcp://host:8786, not {address!r}."
        )
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            shared = client.submit(_unpack, cloudpickle.dumps(work), __version__, pure=False)
            workers = sum(client.nthreads().values())
            yield Pool(lambda batch: client.submit(_run, shared, batch, pure=False), workers)
        except (
            TimeoutError,
            distributed.KilledWorker,
            distributed.CancelledError,
            ImportError,
        ) as error:
            raise ClusterError(
                f"The cluster at {address} could not do the work: {error}."
            ) from None


def _unpack(packed: bytes, version: str) -> Any:
    if version != __version__:
        raise ClusterError(
            f"A worker has clinmodels {__version__}, but this machine has {version}."
        )
    return pickle.loads(packed)


def _run(work: Callable[[range], Any], batch: range) -> Any:
    one_blas_thread()  # and left so, since a worker's threads would undo it for each other
    return work(batch)
