"""The bagging page's controls: the learner, the bags and the member count."""

from core.data.split import Split
from dashboard.common.experiments.budget import MAX_MEMBERS
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.formatting import format_plural
from dashboard.ui import model_controls
from dashboard.ui.controls import (
    Section,
    select_flag,
    select_option,
)


def select_config(split: Split, view: str) -> BaggingConfig:
    section: Section = "main" if view in ("sample_size", "errors") else "more"
    estimator = model_controls.select_learner(split, section)
    max_depth = model_controls.select_max_depth(estimator)
    bootstrap = select_bootstrap("more" if view in ("member", "bags", "errors") else "main")
    disjoint = not bootstrap and select_flag(
        "disjoint", "Disjoint parts (strict pasting)", section="more"
    )
    return BaggingConfig(
        estimator=estimator,
        max_depth=max_depth,
        bootstrap=bootstrap,
        disjoint=disjoint,
        max_samples=model_controls.select_max_samples(
            split, split.n_train, "more" if view == "errors" else "main"
        ),
        max_features=model_controls.select_max_features(
            split, "Features per member", len(split.columns), "more"
        ),
        bootstrap_features=select_flag(
            "bootstrap_features", "Draw features with replacement", section="more"
        ),
        random_state=model_controls.select_random_state(),
    )


def select_bootstrap(section: Section = "main") -> bool:
    return select_option(
        "bootstrap",
        "Draw rows",
        {True: "Bagging", False: "Pasting"},
        default=True,
        buttons=True,
        help="Bagging draws with replacement, and pasting without.",
        section=section,
    )


def select_member_count(split: Split, config: BaggingConfig) -> int:
    part_count = split.n_train // (config.max_samples or 1) if config.disjoint else MAX_MEMBERS
    reason = format_plural(
        "The rows make only {n} part of that size.",
        "The rows make only {n} parts of that size.",
        part_count,
    )
    return model_controls.select_n_estimators(
        split, "Members", config.estimator, default=MAX_MEMBERS, limit=(part_count, reason)
    )
