"""Computations that run in short steps, so that they can be shown half done, or abandoned."""

import copy
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from core._internal.parallel import map_slices
from core.errors import InputError

STEP_SECONDS = 0.025


class Job:
    """Counts up to a goal. Completed results never change, so they can be read during a step."""

    def __init__(self) -> None:
        self.done = 0
        self.nbytes = 0
        self.cpu_seconds = 0.0
        self.failure: Exception | None = None
        self._lock = threading.Lock()

    def advance(self, goal: int) -> None:
        """Run one step, unless `goal` is reached."""
        with self._lock:
            self.raise_if_failed(goal)
            if self.done >= goal:
                return
            start_time = time.thread_time()
            try:
                self._step(goal)
            except Exception as error:
                # An InputError stays cached, and its traceback would retain the step's arrays.
                self.failure = copy.copy(error) if isinstance(error, InputError) else error
                raise
            self.cpu_seconds += time.thread_time() - start_time

    def raise_if_failed(self, goal: int) -> None:
        """A failed step may have exhausted a generator, so it cannot be repeated."""
        if self.done < goal and (failure := self.failure):
            raise copy.copy(failure) if isinstance(failure, InputError) else failure

    def finish(self, goal: int) -> Self:
        while self.done < goal:
            self.advance(goal)
        return self

    def _step(self, goal: int) -> None:
        raise NotImplementedError


class GeneratorJob[Result](Job):
    """Collects what a generator yields. It yields None to end a step without a result."""

    def __init__(self, steps: Iterator[Result | None]) -> None:
        super().__init__()
        self.results: list[Result] = []
        self._steps = steps

    def _step(self, goal: int) -> None:
        result = next(self._steps)
        if result is not None:
            self.results.append(result)
            self.nbytes += getattr(result, "nbytes", 0)
            self.done += 1


def create_single_step_job[Result](compute: Callable[[], Result]) -> GeneratorJob[Result]:
    """A generator function would retain its local arrays for as long as the job is cached."""
    return GeneratorJob(compute() for _ in range(1))


def advance_jobs(
    jobs: Sequence[Job],
    goal: int,
    round_robin: bool,
    n_jobs: int,
    should_continue: Callable[[], bool],
) -> None:
    """Advance independent jobs on `n_jobs` threads: in order, or else the least advanced first."""
    idle_jobs, lock = [job for job in jobs if job.done < goal], threading.Lock()

    def run_worker(_: slice) -> None:
        while should_continue():
            with lock:
                if not idle_jobs:
                    return
                job = min(idle_jobs, key=lambda job: job.done if round_robin else 0)
                idle_jobs.remove(job)
            job.advance(goal)
            if job.done < goal:
                with lock:
                    idle_jobs.insert(0, job)

    map_slices(run_worker, len(idle_jobs), n_jobs)
