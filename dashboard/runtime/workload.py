"""The jobs that one run of a page needs. They advance in time slices, while someone waits."""

import copy
import math
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import wait
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from joblib import parallel_config

from core.data.reading import MEGABYTE
from core.data.split import Split
from core.errors import InputError
from dashboard.common.experiments.budget import should_fit_in_parallel
from dashboard.runtime import executors
from dashboard.runtime.cache import CACHE, CacheEntry, CacheLease
from dashboard.runtime.jobs import Job, advance_jobs
from dashboard.runtime.memory import release_memory

# Enough for a usual refit. With shorter slices, all fits that wait together would end late.
TIME_SLICE_SECONDS = 0.2
PARALLEL_SLICE_SECONDS = 0.5  # cores stand idle as a slice ends
POLL_SECONDS = 0.05
LARGE_RESULT_BYTES = 150 * MEGABYTE
OUT_OF_MEMORY = (
    "This computer has too little memory free for this view now. Try fewer members, rows or "
    "columns. If others are working on large tables, try again in a minute."
)


@dataclass(frozen=True, eq=False)
class Task:
    split: Split
    jobs: Sequence[Job]
    goal: int
    round_robin: bool = False
    is_deferred: bool = False

    @property
    def progress(self) -> float:
        return sum(min(job.done, self.goal) for job in self.jobs) / (self.goal * len(self.jobs))


class Workload:
    """`on_wait` is called often during a wait. It may raise to abandon the wait."""

    def __init__(
        self, timeout_seconds: float = float("inf"), on_wait: Callable[[], None] = lambda: None
    ) -> None:
        self.lease, self.on_wait = CacheLease(), on_wait
        self.deadline = time.monotonic() + timeout_seconds  # for a complete result
        self.is_partial = False  # the page has read a job that was unfinished
        self.is_dragging = False
        self.is_continued = False  # the page runs again only to draw more of these jobs
        self.is_pending = False  # the picture may be final, but a deferred job was unfinished
        self._tasks: list[Task] = []  # in order of priority
        self._deferred_tasks: list[Task] = []
        self._error: BaseException | None = None
        self._callbacks: dict[int, Callable[..., Any]] = {}
        self._is_running = False
        self._condition = threading.Condition()

    @property
    def progress(self) -> float:
        tasks = self._tasks if self.is_partial else self._deferred_tasks or self._tasks
        return sum(task.progress for task in tasks) / len(tasks) if tasks else 1

    @property
    def is_complete(self) -> bool:
        return not (self.is_partial or self.is_pending)

    @property
    def has_failed(self) -> bool:
        return self._error is not None

    def compute[Result](self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        self.lease.renew()
        entry = CACHE.get_entry(self.lease, function, *arguments)
        if not entry.is_computed and arguments:
            self._compute_in_executor(entry)
        entry.compute()
        if entry.error:
            raise copy.copy(entry.error)
        return entry.value

    def run(self, task: Task, min_done: int) -> None:
        """Wait for `task` until the deadline, and beyond it until each job has `min_done`."""
        if task.progress == 1:
            return
        self._tasks.append(task)
        self._wait_until(lambda: task.progress == 1 or time.monotonic() > self.deadline)
        if min_done and (required := replace(task, goal=min_done)).progress < 1:
            self._tasks.insert(0, required)
            self._wait_until(lambda: required.progress == 1)
            self._tasks = [each for each in self._tasks if each is not required]
        # Noted before the page reads the jobs: half an ensemble must not pass for final.
        self.is_partial |= task.progress < 1

    def defer(self, task: Task) -> bool:
        """Leave `task` to `wait_for_completion`, unless there is no deadline. True if done."""
        if self.deadline == math.inf and not self.is_dragging:
            self.run(task, min_done=0)
        if task.progress == 1:
            return True
        self._deferred_tasks.append(task)
        self.is_pending = True
        return False

    def wait_for_completion(self, timeout_seconds: float) -> None:
        """Deferred tasks start only once the page has drawn its final picture."""
        if self._deferred_tasks and not self.is_partial:
            self._tasks, self._deferred_tasks = self._deferred_tasks, []
        deadline = time.monotonic() + timeout_seconds
        self._wait_until(lambda: self.progress == 1 or time.monotonic() > deadline)

    def wrap_callback[**Arguments, Result](
        self, callback: Callable[Arguments, Result], fallback: Result
    ) -> Callable[Arguments, Result]:
        """For a callback that references results. After `clear`, it returns `fallback`."""
        index = len(self._callbacks)
        self._callbacks[index] = callback

        def call_callback(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            current = self._callbacks.get(index)
            return current(*args, **kwargs) if current else fallback

        return call_callback

    def clear(self) -> None:
        """Drop every reference to results."""
        self._tasks, self._deferred_tasks, self._callbacks, self._error = [], [], {}, None

    def supersede(self) -> None:
        """Stop the jobs as the page's next run starts. Large results go now, to free memory."""
        self.lease.expire()
        if CACHE.count_leased_bytes(self.lease) > LARGE_RESULT_BYTES:
            self.clear()
            if not self.is_continued:  # or the next run needs the same entries
                CACHE.release_lease(self.lease)
            release_memory(min_evicted_bytes=0)

    def _compute_in_executor(self, entry: CacheEntry) -> None:
        if executor := executors.get_call_executor(entry.key[1]):
            self._check_memory()
            future = executor.submit(_compute_if_awaited, entry)
            while wait([future], POLL_SECONDS).not_done:
                self.on_wait()
                self.lease.renew()
            future.result()

    def _wait_until(self, predicate: Callable[[], bool]) -> None:
        while True:
            self.lease.renew()
            with self._condition:
                if not self._is_running:
                    self._submit_time_slice()
                self._condition.wait_for(lambda: predicate() or self._error, POLL_SECONDS)
            if self._error:
                raise self._error
            if predicate():
                return
            self.on_wait()

    def _get_next_task(self) -> Task | None:
        if self._error or not self.lease.is_active:
            return None
        return next((task for task in [*self._tasks] if task.progress < 1), None)

    def _submit_time_slice(self) -> None:
        """Each slice submits the next one, at the back of the queue. Hold the condition's lock."""
        task = self._get_next_task()
        self._is_running = task is not None
        if task:
            # A deferred task joins the long fits, so that it delays nobody's picture.
            cpu_seconds = math.inf if task.is_deferred else sum(j.cpu_seconds for j in task.jobs)
            executors.get_fit_executor(task.split, cpu_seconds).submit(self._run_time_slice, task)

    def _run_time_slice(self, task: Task) -> None:
        try:
            if self._get_next_task() is task:
                self._advance(task)
        except InputError as error:
            self._error = copy.copy(error)
        except Exception as error:
            CACHE.evict_failed(self.lease, task.jobs)  # a MemoryError, say, may be transient
            self._error = error
        with self._condition:
            self._submit_time_slice()
            self._condition.notify_all()

    def _advance(self, task: Task) -> None:
        self._check_memory()
        release_memory()
        is_alone = not CACHE.has_other_active_lease(self.lease)  # only then may it use every core
        n_jobs = -1 if is_alone and should_fit_in_parallel(task.split) else 1
        end_time = time.monotonic() + (PARALLEL_SLICE_SECONDS if n_jobs < 0 else TIME_SLICE_SECONDS)

        def should_continue() -> bool:
            return time.monotonic() < end_time and self._get_next_task() is task

        with nullcontext() if is_alone else parallel_config("sequential"):
            advance_jobs(task.jobs, task.goal, task.round_robin, n_jobs, should_continue)
        if time.monotonic() - end_time > executors.LONG_FIT_SECONDS:  # it had large local arrays
            release_memory(min_evicted_bytes=0)

    def _check_memory(self) -> None:
        if not CACHE.enforce_limits(self.lease):
            raise InputError(OUT_OF_MEMORY)


def _compute_if_awaited(entry: CacheEntry) -> None:
    if CACHE.is_awaited(entry):  # its session may have moved on while it was queued
        release_memory()
        entry.compute()
