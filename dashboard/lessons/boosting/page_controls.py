"""The boosting page's controls: the method, its parameters and the baseline."""

import math

from core.data.split import Split
from dashboard.common.experiments.budget import MAX_STAGES, get_max_stages
from dashboard.common.experiments.estimator_configs import (
    AdaBoostConfig,
    GradientBoostingConfig,
    count_member_models,
)
from dashboard.lessons.boosting import summaries
from dashboard.lessons.boosting.experiment import (
    Baseline,
    BoostingConfig,
    BoostingExperiment,
    create_baseline,
    get_default_stages,
)
from dashboard.ui.controls import (
    Section,
    select_number,
    select_option,
)
from dashboard.ui.model_controls import select_random_state

BASELINES = {"bagging": "Bagging", "forest": "A full forest"}
METHODS: dict[str, type[BoostingConfig]] = {
    "adaboost": AdaBoostConfig,
    "gradient": GradientBoostingConfig,
}
# Both sliders span several powers of ten, so their stops are about evenly spaced on a log scale.
STAGE_STOPS = (
    *range(1, 20),
    *range(20, 50, 2),
    *range(50, 100, 5),
    *range(100, 300, 20),
    *range(300, 1000, 100),
    *range(1000, MAX_STAGES, 500),
)
RATE_STOPS = (
    *(0.001, 0.002, 0.003, 0.005, 0.007, 0.01, 0.015, 0.02, 0.03, 0.05, 0.07),
    *(0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.2, 1.5, 2),
)


def select_method(split: Split) -> type[BoostingConfig]:
    if not split.n_classes:
        return GradientBoostingConfig
    options = {key: config_class.title for key, config_class in METHODS.items()}
    return METHODS[select_option("method", "Method", options, default="adaboost", buttons=True)]


def select_stage_count(split: Split, config_class: type[BoostingConfig], view: str) -> int:
    tree_count = count_member_models(split, config_class)
    maximum = get_max_stages(split, tree_count)
    note = "One tree a stage" if tree_count == 1 else "One tree per class in each stage"
    if maximum < MAX_STAGES:
        note = f"At most {maximum:,} on this table, to stay quick."
    return select_number(
        "n_estimators",
        "Stages",
        1,
        maximum,
        # After a few stages the next tree's task is still visible; a comparison needs more.
        default=get_default_stages(split, config_class, 10 if view == "stages" else 100),
        note=note,
        stops=[*(stop for stop in STAGE_STOPS if stop < maximum), maximum],
        play=True,
    )


def select_config(split: Split, config_class: type[BoostingConfig], view: str) -> BoostingConfig:
    """The default rate is scikit-learn's. AdaBoost's default depth allows one leaf per class."""
    default_rate, default_depth, rate_note = 0.1, 2, "The share of each tree that is added"
    if config_class is AdaBoostConfig:
        default_rate, default_depth = 1.0, math.ceil(math.log2(split.n_classes))
        rate_note = "Higher: row weights change faster"
    # For classes, Method and the view's own controls take some of the five main positions.
    rate_section: Section = "more" if split.n_classes and view == "errors" else "main"
    depth_section: Section = "more" if split.n_classes and view != "stages" else "main"
    return config_class(
        learning_rate=select_number(
            "learning_rate",
            "Learning rate",
            0.001,
            2,
            default=default_rate,
            step=0.001,
            stops=RATE_STOPS,
            note=rate_note,
            section=rate_section,
        ),
        max_depth=select_number(
            "max_depth",
            "Tree depth",
            1,
            10,
            default=default_depth,
            note=summaries.describe_depth,
            section=depth_section,
        ),
        random_state=select_random_state(),
    )


def select_baseline(experiment: BoostingExperiment, section: Section = "main") -> Baseline:
    key = select_option(
        "baseline", "Compare with", BASELINES, default="bagging", buttons=True, section=section
    )
    return create_baseline(key, experiment.split, experiment.config)


def select_tree_class(experiment: BoostingExperiment) -> int:
    """The index of the class whose next tree is drawn. With two classes, it is the second."""
    split = experiment.split
    if experiment.trees_per_stage == 1:
        return 1
    options = dict(enumerate(split.classes[: split.n_classes]))
    return select_option(
        "tree_class", "Class of the next tree", options, default=1, section="more", scope=("data",)
    )
