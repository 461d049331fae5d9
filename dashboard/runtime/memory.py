"""Returns freed memory to the operating system, which Python and the allocators are slow to do."""

import ctypes
import gc
import platform

lazy import pyarrow as pa

from core.data.reading import MEGABYTE
from dashboard.runtime.cache import CACHE

MIN_EVICTED_BYTES = 100 * MEGABYTE  # less is not worth the pause of a full collection

_evicted_bytes_at_last_release = 0


def release_memory(min_evicted_bytes: int = MIN_EVICTED_BYTES) -> None:
    """Does nothing unless that many bytes of uploads were evicted since the last release."""
    global _evicted_bytes_at_last_release
    if CACHE.evicted_upload_bytes - _evicted_bytes_at_last_release >= min_evicted_bytes:
        _evicted_bytes_at_last_release = CACHE.evicted_upload_bytes
        gc.collect()
        pa.default_memory_pool().release_unused()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
