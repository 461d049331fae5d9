"""The first-in, first-out queues that all sessions share.

With one queue per size, a large table never delays a small one, and only one large table at a
time needs working memory. Few threads leave the interpreter free for pages that need no fit.
"""

import os
import sys
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from core.data.dataset import Dataset
from core.data.reading import MEGABYTE
from core.data.split import Split
from core.data.upload import ParsedUpload, Upload
from dashboard.common.experiments.budget import LARGE_MEMBER_COST, estimate_member_cost

SMALL_MEMBER_COST = 32_000
LONG_FIT_SECONDS = 1  # after this much CPU time, a fit leaves the queue of new fits
SMALL_TABLE_BYTES = 2 * MEGABYTE


def _create_executor(low_priority: bool = False) -> ThreadPoolExecutor:
    def initialize_thread() -> None:
        # BLAS and OpenMP threads only contend with each other on problems of this size.
        threadpool_limits(1)
        if low_priority and sys.platform == "linux":  # elsewhere, priority is per process
            os.nice(5)

    return ThreadPoolExecutor(1, initializer=initialize_thread)


_SMALL_FITS = _create_executor(), _create_executor()  # new fits, long fits
_MEDIUM_FITS = _create_executor(), _create_executor(low_priority=True)
_LARGE_FITS = _create_executor(low_priority=True)
_SMALL_TABLES, _LARGE_TABLES = _create_executor(), _create_executor()


def get_fit_executor(split: Split, cpu_seconds: float) -> ThreadPoolExecutor:
    if (cost := estimate_member_cost(split)) > LARGE_MEMBER_COST:
        return _LARGE_FITS
    executors = _SMALL_FITS if cost <= SMALL_MEMBER_COST else _MEDIUM_FITS
    return executors[cpu_seconds > LONG_FIT_SECONDS]


def get_table_executor(nbytes: int) -> ThreadPoolExecutor:
    """For reading a table, preparing it, and writing its downloads."""
    return _SMALL_TABLES if nbytes <= SMALL_TABLE_BYTES else _LARGE_TABLES


def get_call_executor(first_argument: Hashable) -> ThreadPoolExecutor | None:
    """None for a call that is quick enough for the page's own thread."""
    if isinstance(first_argument, Upload):
        return get_table_executor(len(first_argument.data))
    if isinstance(first_argument, ParsedUpload | Dataset):
        return _LARGE_TABLES if first_argument.nbytes > SMALL_TABLE_BYTES else None
    return None
