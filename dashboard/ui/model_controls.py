"""The controls that several ensembles share."""

from core.data.split import Split
from dashboard.common.experiments.budget import MAX_MEMBERS, get_default_members, get_max_members
from dashboard.common.experiments.learners import LEARNERS, list_available_learners
from dashboard.common.formatting import format_percent
from dashboard.ui.controls import Section, select_number, select_option, select_seed

DEFAULT_MEMBERS_ON_REAL_DATA = 101
DEFAULT_ROWS_ON_GENERATED_DATA = 100
DEPTH_LABELS = {depth: str(depth or "No limit") for depth in (None, *range(1, 21))}


def select_learner(split: Split, section: Section = "main") -> str:
    options, note = list_available_learners(split, for_voting=False)
    return select_option(
        "estimator", "Base learner", options, default="tree", help=note, section=section
    )


def select_max_depth(*learners: str, section: Section = "more") -> int | None:
    """No control is drawn unless one of `learners` has a depth."""
    if not any("max_depth" in LEARNERS[key].tunable for key in learners):
        return None
    return select_option("max_depth", "Tree depth", DEPTH_LABELS, default=None, section=section)


def select_random_state(default: int = 42) -> int:
    return select_seed("random_state", "Model seed", default)


def select_max_samples(split: Split, default_on_real_data: int, section: Section = "main") -> int:
    is_generated = split.dataset.origin == "generated"
    return select_number(
        "max_samples",
        "Rows per member",
        1,
        split.n_train,
        default=DEFAULT_ROWS_ON_GENERATED_DATA if is_generated else default_on_real_data,
        note=lambda rows: f"{format_percent(rows / split.n_train)} of the training rows",
        section=section,
        scope=("data",),
    )


def select_n_estimators(
    split: Split,
    label: str,
    learner: str,
    *,
    default: int,
    ensemble_count: int = 1,
    limit: tuple[int, str] = (MAX_MEMBERS, ""),
    section: Section = "main",
) -> int:
    """`ensemble_count` ensembles share the work budget. `limit` is another maximum, and why."""
    maximum = get_max_members(split, learner, ensemble_count)
    note = f"At most {maximum} on this table, to stay quick." if maximum < MAX_MEMBERS else ""
    if limit[0] < maximum:
        maximum, note = limit
    if split.dataset.origin != "generated":
        default = min(default, DEFAULT_MEMBERS_ON_REAL_DATA)
    return select_number(
        "n_estimators",
        label,
        1,
        maximum,
        default=get_default_members(split, learner, default, ensemble_count),
        note=note,
        play=ensemble_count == 1,
        section=section,
    )


def select_max_features(split: Split, label: str, default: int, section: Section = "main") -> int:
    column_count = len(split.columns)
    note = f"All features: {column_count}"
    if any(column.is_first_category for column in split.columns):
        note = f"All features, with one for each category: {column_count}"
    return select_number(
        "max_features",
        label,
        1,
        column_count,
        default=default,
        note=note,
        section=section,
        scope=("data",),
    )
