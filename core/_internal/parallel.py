"""All parallel work goes through joblib, so `joblib.parallel_config` chooses where it runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib import ParallelBackendBase, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

# Several chunks per worker, so that one slow chunk does not leave the others idle.
CHUNKS_PER_WORKER = 8


def create_slices(stop: int, size: int, start: int = 0) -> list[slice]:
    """Split `range(start, stop)` into slices of `size`, at least 1; the last may be shorter."""
    size = max(1, size)
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def map_chunks[Item, Result](
    function: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """Compute `function(items)` in chunks on `n_jobs` workers, preserving the order of `items`."""
    n_workers = effective_n_jobs(n_jobs)
    if n_workers == 1 or len(items) < 2:
        return function(items)
    chunks = create_slices(len(items), len(items) // (n_workers * CHUNKS_PER_WORKER))
    # Threads avoid copying X, and scikit-learn's estimators release the GIL while they fit.
    backend, _ = get_active_backend(prefer="threads")
    backend = _ThreadPoolBackend() if getattr(backend, "uses_threads", False) else backend
    parallel = Parallel(n_workers, backend, pre_dispatch="all")
    results = parallel(delayed(function)(items[chunk]) for chunk in chunks)
    return [result for chunk in results for result in chunk]


def map_slices[Result](
    function: Callable[[slice], Result], size: int, n_jobs: int | None
) -> list[Result]:
    """Call `function` on consecutive parts of `range(size)`, one per thread."""
    parts = create_slices(size, math.ceil(size / effective_n_jobs(n_jobs)))
    if len(parts) < 2:
        return [*map(function, parts)]
    return Parallel(len(parts), _ThreadPoolBackend())(delayed(function)(part) for part in parts)


class _ThreadPoolBackend(ParallelBackendBase):
    """joblib's threading backend polls every 10 ms, a third of a small forest's fit time."""

    uses_threads = supports_sharedmem = supports_retrieve_callback = True

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def configure(self, n_jobs: int = 1, **_: Any) -> int:
        self._pool = ThreadPoolExecutor(n_jobs)
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        future = self._pool.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[Any]) -> Any:
        return out.result()

    @contextmanager
    def retrieval_context(self) -> Iterator[None]:
        self._pool.shutdown()  # joins all tasks, so that joblib's first poll finds every result
        yield

    def terminate(self) -> None:
        self._pool.shutdown(cancel_futures=True)
