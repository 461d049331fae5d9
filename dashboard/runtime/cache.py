"""One cache for the whole server, bounded in bytes. The same call never runs twice at once.

Data sets, splits and uploads are keys by identity. Only a session that holds an upload can
therefore reach what was derived from it, and all of that is evicted with the upload.
"""

import copy
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from core.data.dataset import Dataset
from core.data.reading import MEGABYTE
from core.data.split import Split
from core.data.upload import ParsedUpload, Upload
from core.errors import InputError
from dashboard.runtime.jobs import GeneratorJob, Job

ENTRY_OVERHEAD_BYTES = 2**18  # added to `nbytes`, which also bounds the number of entries
LEASE_SECONDS = 3  # a session that is still waiting renews its lease sooner


@dataclass(frozen=True)
class CacheLimits:
    soft_bytes: int  # above this, entries that are on no screen are evicted
    hard_bytes: int  # above this, so are those on a screen, unless they are being computed


# Separate limits, so that no upload evicts what the whole class shares.
# The first holds 500 members for each of sixty screens.
BUILT_IN_LIMITS = CacheLimits(200 * MEGABYTE, 750 * MEGABYTE)
UPLOAD_LIMITS = CacheLimits(400 * MEGABYTE, 1050 * MEGABYTE)


class CacheEntry:
    """One call. `key` is the function and its arguments; `sources` produced those arguments."""

    def __init__(self, key: tuple[Any, ...], sources: list[CacheEntry]) -> None:
        self.key, self.sources = key, sources
        candidates = (*key, *(source.upload for source in sources))
        self.upload: Upload | None = next((c for c in candidates if type(c) is Upload), None)
        self.value: Any = None
        self.error: InputError | None = None  # a large file takes as long to refuse as to read
        self.is_computed = False
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return ENTRY_OVERHEAD_BYTES + getattr(self.value, "nbytes", 0)

    def compute(self) -> None:
        with self._lock:
            if not self.is_computed:
                try:
                    self.value = self.key[0](*self.key[1:])
                except InputError as error:
                    self.error = copy.copy(error)  # without the traceback, which retains tables
                self.is_computed = True

    def has_produced(self, arguments: Iterable[object]) -> bool:
        """Whether one of `arguments` is this entry's value, or a result of its job."""
        results = self.value.results if isinstance(self.value, GeneratorJob) else ()
        produced_ids = {*map(id, (self.value, *results))} - {id(None)}
        return any(id(argument) in produced_ids for argument in arguments)


@dataclass(eq=False)
class CacheLease:
    """The entries on one screen. While the lease is active, none of them is evicted."""

    entries: WeakSet[CacheEntry] = field(default_factory=WeakSet)
    expiry_time: float = field(default_factory=lambda: time.monotonic() + LEASE_SECONDS)

    @property
    def is_active(self) -> bool:
        return time.monotonic() < self.expiry_time

    def renew(self) -> None:
        self.expiry_time = time.monotonic() + LEASE_SECONDS

    def expire(self) -> None:
        self.expiry_time = 0


class Cache:
    def __init__(
        self, built_in: CacheLimits = BUILT_IN_LIMITS, uploaded: CacheLimits = UPLOAD_LIMITS
    ) -> None:
        self._limits = {False: built_in, True: uploaded}
        self._lock = threading.RLock()
        self._entries: OrderedDict[tuple[Any, ...], CacheEntry] = OrderedDict()  # oldest first
        self._leases: WeakSet[CacheLease] = WeakSet()
        self._pinned_tables: WeakKeyDictionary[Upload, object] = WeakKeyDictionary()
        self._evicted_uploads: WeakSet[Upload] = WeakSet()
        self.evicted_upload_bytes = 0

    def get_entry(
        self, lease: CacheLease, function: Callable[..., Any], *arguments: Hashable
    ) -> CacheEntry:
        """Find or add the entry for a call, which may not be computed yet."""
        key = (function, *arguments)
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
            else:
                entry = CacheEntry(key, [e for e in lease.entries if e.has_produced(arguments)])
                if entry.upload not in self._evicted_uploads:
                    self._entries[key] = entry
            lease.entries.add(entry)
            self._leases.add(lease)
            return entry

    def release_lease(self, lease: CacheLease) -> None:
        with self._lock:
            lease.expire()
            self._leases.discard(lease)

    def is_awaited(self, entry: CacheEntry) -> bool:
        with self._lock:
            return any(lease.is_active and entry in lease.entries for lease in self._leases)

    def count_active_leases(self) -> int:
        with self._lock:
            return sum(lease.is_active for lease in self._leases)

    def has_other_active_lease(self, lease: CacheLease) -> bool:
        with self._lock:
            return any(other.is_active and other is not lease for other in self._leases)

    def pin_table(self, upload: Upload, table: object) -> None:
        """Exempt one parsed form of `upload` from eviction, in place of the previous one."""
        with self._lock:
            if upload not in self._evicted_uploads:
                self._pinned_tables[upload] = table

    def evict_upload(self, upload: Upload) -> None:
        """Evict all that was derived from `upload`, or still will be by a running page."""
        with self._lock:
            self._evicted_uploads.add(upload)
            self._pinned_tables.pop(upload, None)
            self._evict({entry for entry in self._entries.values() if entry.upload is upload})

    def evict_failed(self, lease: CacheLease, jobs: Sequence[Job]) -> None:
        """Evict `jobs`, and all results of `lease`, since any of them may hold a failed job."""
        with self._lock:
            data_types = Dataset | Split | ParsedUpload
            self._evict({e for e in lease.entries if not isinstance(e.value, data_types)})
            self._evict({entry for entry in self._entries.values() if entry.has_produced(jobs)})

    def count_bytes(self, uploaded: bool) -> int:
        with self._lock:
            return sum(entry.nbytes for entry in _filter_entries(self._entries.values(), uploaded))

    def count_leased_bytes(self, lease: CacheLease) -> int:
        with self._lock:
            return sum(entry.nbytes for entry in lease.entries)

    def enforce_limits(self, lease: CacheLease) -> bool:
        """Evict the least recently used entries. Jobs grow in the cache, so call this often.

        Returns False if the active leases exceed the hard limit, and `lease` is the largest.
        """
        with self._lock:
            return self._trim(lease, uploaded=False) & self._trim(lease, uploaded=True)

    def _trim(self, lease: CacheLease, uploaded: bool) -> bool:
        limits, total_bytes = self._limits[uploaded], self.count_bytes(uploaded)
        if total_bytes <= limits.soft_bytes:
            return True
        active = [other for other in self._leases if other.is_active]
        for limit, leases in ((limits.soft_bytes, self._leases), (limits.hard_bytes, active)):
            leased = {e for other in leases for e in other.entries} if total_bytes > limit else ()
            for entry in _filter_entries(self._entries.values(), uploaded):
                if total_bytes > limit and entry not in leased and not self._is_pinned(entry):
                    total_bytes -= self._evict({entry})
        if total_bytes <= limits.hard_bytes:
            return True
        sizes = {o: sum(e.nbytes for e in _filter_entries(o.entries, uploaded)) for o in active}
        return sizes.get(lease, 0) < max(sizes.values(), default=0) or not sizes.get(lease)

    def _is_pinned(self, entry: CacheEntry) -> bool:
        upload = entry.upload
        return upload is not None and self._pinned_tables.get(upload, self) is entry.value

    def _evict(self, entries: set[CacheEntry]) -> int:
        """Evict their dependents too, which would keep them in memory. Returns the freed bytes."""
        freed_bytes = 0
        while entries:
            for entry in entries:
                if self._entries.get(entry.key) is entry:
                    del self._entries[entry.key]
                    freed_bytes += entry.nbytes
                    self.evicted_upload_bytes += entry.nbytes if entry.upload else 0
            entries = {e for e in self._entries.values() if not entries.isdisjoint(e.sources)}
        return freed_bytes


def _filter_entries(entries: Iterable[CacheEntry], uploaded: bool) -> list[CacheEntry]:
    return [entry for entry in entries if (entry.upload is not None) == uploaded]


CACHE = Cache()
