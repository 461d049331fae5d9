"""Limits on ensemble size, memory and parallelism, by the size of the table."""

from core.data.split import Split
from core.errors import InputError
from dashboard.common.experiments.learners import LEARNERS

MAX_MEMBERS = 500
MAX_STAGES = 5_000  # of boosting, whose trees are small
MIN_MEMBERS = 3
MIN_DEFAULT_MEMBERS = 10
WORK_BUDGET = 60_000_000  # members × rows × columns
PREDICTION_BUDGET = 5 * WORK_BUDGET  # likewise; predicting a row is cheaper than learning it
# A full tree's memory depends on rows and classes, not columns. So a table's width counts as at
# least the size of a node divided by this.
NODE_BYTES_PER_COLUMN = 5
HUGE_TREE_BYTES = 110_000_000  # above this, MIN_MEMBERS trees would not fit in memory
MAX_REFITTED_TREE_BYTES = 70_000_000
MAX_RESPLIT_CELLS = 20_000_000
# Above this cell count, a member takes long enough to outweigh the overhead of threads.
MIN_PARALLEL_MEMBER_CELLS = 100_000
# Below this cell count, a fit mostly holds the GIL.
MIN_PARALLEL_FIT_CELLS = 3_000
# Above this member cost, concurrent fits would take too much working memory.
LARGE_MEMBER_COST = 500_000


def estimate_node_bytes(n_classes: int) -> int:
    return 64 + 8 * max(2, n_classes)


def estimate_member_cost(split: Split, estimator: str = "tree") -> int:
    n_rows, n_columns = split.X.shape
    width = max(n_columns, estimate_node_bytes(split.n_classes) // NODE_BYTES_PER_COLUMN)
    return n_rows * width * LEARNERS[estimator].cost


def get_max_members(split: Split, estimator: str = "tree", n_ensembles: int = 1) -> int:
    """Return the limit on members when `n_ensembles` ensembles share WORK_BUDGET."""
    budget_limit = WORK_BUDGET // (estimate_member_cost(split, estimator) * n_ensembles)
    is_huge = len(split.y) * estimate_node_bytes(split.n_classes) > HUGE_TREE_BYTES
    lower_limit = MIN_MEMBERS - 1 if is_huge else MIN_MEMBERS
    return max(lower_limit, min(MAX_MEMBERS, budget_limit))


def get_max_stages(split: Split, trees_per_stage: int = 1) -> int:
    """Return the limit on boosting stages. WORK_BUDGET also covers a baseline ensemble, which has
    one tree per stage up to MAX_MEMBERS.
    """
    stage_count = get_max_members(split, n_ensembles=trees_per_stage + 1)
    if stage_count < MAX_MEMBERS:
        return stage_count
    tree_count = WORK_BUDGET // estimate_member_cost(split) - MAX_MEMBERS
    return min(MAX_STAGES, tree_count // trees_per_stage)


def check_refit_memory(split: Split) -> None:
    """Raise InputError if a second ensemble would not fit in memory beside the cached one."""
    max_rows = MAX_REFITTED_TREE_BYTES // estimate_node_bytes(split.n_classes)
    if len(split.y) > max_rows:
        raise InputError(
            f"This view fits many ensembles. With {split.n_classes} classes, their trees would "
            f"not fit in memory beyond {max_rows:,} rows. Use fewer rows or classes, or another "
            "view."
        )


def check_resplit_memory(split: Split) -> None:
    """Raise InputError if repeated splits, which copy and scale X, would not fit in memory."""
    check_refit_memory(split)
    if split.X.size > MAX_RESPLIT_CELLS:
        raise InputError(
            f"Repeated splits of {split.X.size:,} cells would not fit in memory; the limit is "
            f"{MAX_RESPLIT_CELLS:,}. Untick some features, or use fewer rows."
        )


def get_max_new_rows(split: Split, ensemble_cost: int) -> int:
    """`ensemble_cost` is the members' total `estimate_member_cost`."""
    return max(len(split.y), PREDICTION_BUDGET * len(split.y) // ensemble_cost)


def check_prediction_budget(split: Split, ensemble_cost: int, row_count: int) -> None:
    if row_count > (max_rows := get_max_new_rows(split, ensemble_cost)):
        raise InputError(
            f"There are {row_count:,} rows to predict, and this ensemble can take {max_rows:,}. "
            "Use fewer members, or fewer rows."
        )


def get_default_members(split: Split, estimator: str, requested: int, n_ensembles: int = 1) -> int:
    """Cap `requested` at a third of the budget, or at MIN_DEFAULT_MEMBERS if that is more."""
    third_of_budget = get_max_members(split, estimator, 3 * n_ensembles)
    return min(
        requested,
        max(third_of_budget, MIN_DEFAULT_MEMBERS),
        get_max_members(split, estimator, n_ensembles),
    )


def is_large_table(split: Split) -> bool:
    return split.X.size > MIN_PARALLEL_MEMBER_CELLS


def is_slow_to_predict(split: Split, estimator: str) -> bool:
    """Whether prediction (k-NN, SVM) is slow enough on `split` to benefit from threads."""
    return (
        LEARNERS[estimator].cost > 1
        and estimate_member_cost(split, estimator) > MIN_PARALLEL_MEMBER_CELLS
    )


def should_fit_in_parallel(split: Split) -> bool:
    """Whether independent fits should run on separate threads."""
    return (
        split.X.size > MIN_PARALLEL_FIT_CELLS and estimate_member_cost(split) <= LARGE_MEMBER_COST
    )
