"""How an experiment gets cached results and runs jobs.

Within a page, a wait ends at the page's deadline: the page draws what is done, and runs again.
Anywhere else, as in a test or a notebook, each function returns when its jobs are complete.
"""

from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar

from core.data.split import Split
from dashboard.runtime.jobs import GeneratorJob, Job
from dashboard.runtime.workload import Task, Workload

CURRENT_WORKLOAD: ContextVar[Workload | None] = ContextVar("workload", default=None)


def compute_cached[Result](function: Callable[..., Result], *arguments: Hashable) -> Result:
    """`function(*arguments)`, shared by all sessions. For a slow fit, `function` returns a Job."""
    return _get_workload().compute(function, *arguments)


def start_jobs(split: Split, jobs: Sequence[Job], goal: int = 1) -> None:
    """Run jobs, one after another, that the page can be drawn without. Check their `done`."""
    _get_workload().run(Task(split, jobs, goal), min_done=0)


def defer_jobs(split: Split, jobs: Sequence[Job], goal: int = 1) -> bool:
    """Run jobs after the page's final picture, and never during a drag. True if they are done."""
    return _get_workload().defer(Task(split, jobs, goal, is_deferred=True))


def run_jobs(split: Split, jobs: Sequence[Job], goal: int = 1, min_done: int = 1) -> int:
    """Run jobs side by side. Returns the count that all have reached, from `min_done` to `goal`."""
    _get_workload().run(Task(split, jobs, goal, round_robin=True), min(min_done, goal))
    return min(goal, *(job.done for job in jobs))


def wait_for_results[Result](split: Split, jobs: Sequence[GeneratorJob[Result]]) -> list[Result]:
    """The first result of each job."""
    run_jobs(split, jobs)
    return [job.results[0] for job in jobs]


def wait_for_result[Result](
    split: Split, create_job: Callable[..., GeneratorJob[Result]], *arguments: Hashable
) -> Result:
    return wait_for_results(split, [compute_cached(create_job, *arguments)])[0]


def _get_workload() -> Workload:
    return CURRENT_WORKLOAD.get() or Workload()
