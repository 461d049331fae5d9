import itertools
import threading
from contextlib import contextmanager

import pytest

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from core.errors import InputError
from dashboard.runtime import executors
from dashboard.runtime.cache import Cache
from dashboard.runtime.jobs import GeneratorJob, advance_jobs, create_single_step_job
from dashboard.runtime.scheduler import wait_for_result
from dashboard.runtime.workload import Task, Workload

BLOCK_TIMEOUT_SECONDS = 20
SMALL, LARGE = (split_dataset(load_dataset(DataSettings(n)), 0.25, 0) for n in ("moons", "digits"))


@contextmanager
def block_executor(split, cpu_seconds=0):
    """Yields a job that occupies its executor. The job is done only if its wait times out."""
    has_started, may_finish = threading.Event(), threading.Event()
    job = create_single_step_job(
        lambda: (has_started.set(), may_finish.wait(BLOCK_TIMEOUT_SECONDS))
    )
    job.cpu_seconds = cpu_seconds
    workload = Workload(timeout_seconds=0)
    workload.run(Task(split, [job], 1), min_done=0)
    assert has_started.wait(BLOCK_TIMEOUT_SECONDS)
    try:
        yield job
    finally:
        may_finish.set()
        workload.wait_for_completion(BLOCK_TIMEOUT_SECONDS)
        workload.lease.expire()


@pytest.mark.parametrize(
    ("split", "cpu_seconds"), [(LARGE, 0), (SMALL, 2 * executors.LONG_FIT_SECONDS)]
)
def test_large_or_long_fit_does_not_block_short_fit(split, cpu_seconds):
    with block_executor(split, cpu_seconds) as blocking_job:
        Workload().run(Task(SMALL, [job := GeneratorJob(iter("1"))], 1), min_done=1)
        assert (job.done, blocking_job.done) == (1, 0)


def test_job_that_ends_after_it_was_read_leaves_result_partial():
    job, workload = GeneratorJob(iter((1, 2))).finish(1), Workload(timeout_seconds=0)
    with block_executor(SMALL):
        workload.run(Task(SMALL, [job], 2), min_done=1)
        assert job.done == 1
    workload.wait_for_completion(BLOCK_TIMEOUT_SECONDS)
    assert (job.done, workload.is_partial) == (2, True)


def test_deferred_job_starts_only_after_final_picture():
    job, workload = GeneratorJob(iter("1")), Workload(timeout_seconds=5)
    assert not workload.defer(Task(SMALL, [job], 1, is_deferred=True))
    workload.run(Task(SMALL, [GeneratorJob(iter("1"))], 1), min_done=1)
    assert (job.done, workload.is_partial, workload.is_complete) == (0, False, False)
    workload.wait_for_completion(BLOCK_TIMEOUT_SECONDS)
    assert job.done == 1


def test_jobs_stop_when_lease_expires():
    workload, has_expired = Workload(timeout_seconds=0), threading.Event()

    def count_forever():
        for number in itertools.count(1):
            if number == 3:
                workload.lease.expire()
                has_expired.set()
            yield number

    job = GeneratorJob(count_forever())
    with block_executor(SMALL):
        workload.run(Task(SMALL, [job], 10**9), min_done=0)
    assert has_expired.wait(BLOCK_TIMEOUT_SECONDS)
    for _ in range(2):  # the slice that was running, and any that it submitted
        executors.get_fit_executor(SMALL, 0).submit(int).result()
    assert job.done == 3


def test_required_result_goes_before_optional_job():
    workload = Workload(timeout_seconds=0)
    optional, required = GeneratorJob(itertools.count(1)), GeneratorJob(iter("1"))
    workload.run(Task(SMALL, [optional], 10**9), min_done=0)
    workload.run(Task(SMALL, [required], 1), min_done=1)
    workload.lease.expire()
    assert required.done == 1
    assert workload.is_partial


@pytest.mark.parametrize(("error", "expected_calls"), [(MemoryError, 2), (InputError, 1)])
def test_only_input_error_stays_cached(error, expected_calls, monkeypatch):
    monkeypatch.setattr("dashboard.runtime.workload.CACHE", Cache())  # the shared one may be full
    calls = []

    def compute_result():
        calls.append(1)
        if len(calls) == 1:
            raise error("once")
        return "result"

    def create_job():
        return create_single_step_job(compute_result)

    with pytest.raises(error):
        wait_for_result(SMALL, create_job)
    if error is InputError:
        with pytest.raises(InputError, match="once"):
            wait_for_result(SMALL, create_job)
    else:
        assert wait_for_result(SMALL, create_job) == "result"
    assert len(calls) == expected_calls


def test_independent_jobs_run_concurrently():
    barrier = threading.Barrier(2)
    jobs = [GeneratorJob(barrier.wait(BLOCK_TIMEOUT_SECONDS) for _ in "1") for _ in range(2)]
    advance_jobs(jobs, 1, round_robin=False, n_jobs=2, should_continue=lambda: True)
    assert sorted(job.results for job in jobs) == [[0], [1]]
