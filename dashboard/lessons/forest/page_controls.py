"""The forest page's controls for its trees."""

from core.data.split import Split
from dashboard.common.experiments.estimator_configs import ForestConfig, get_default_max_features
from dashboard.ui import model_controls
from dashboard.ui.controls import select_flag, select_option
from dashboard.ui.tree_controls import select_min_samples_leaf

SPLITTER_HELP = (
    "Extra-trees draw one cut at random for each feature that a split may use, and take the best "
    "of those. Here they keep their bags, so only the cuts change and the out-of-bag score stays. "
    "scikit-learn's default gives each tree all rows: switch off “Bootstrap” under More settings."
)


def select_config(split: Split, view: str) -> ForestConfig:
    max_features = model_controls.select_max_features(
        split, "Features per split", get_default_max_features(split)
    )
    splitter = select_option(
        "splitter",
        "Cuts",
        {"best": "Best", "random": "Random (extra-trees)"},
        default="best",
        buttons=True,
        help=SPLITTER_HELP,
        section="more" if view == "errors" else "main",
    )
    bootstrap = splitter == "best" or select_flag(
        "bootstrap",
        "Bootstrap",
        default=True,
        help="When off, each tree learns from all training rows, so none is out of bag.",
        section="more",
    )
    return ForestConfig(
        max_features=max_features,
        splitter=splitter,
        bootstrap=bootstrap,
        max_depth=model_controls.select_max_depth(
            "tree", section="main" if view in ("diversity", "importance") else "more"
        ),
        min_samples_leaf=select_min_samples_leaf("more"),
        random_state=model_controls.select_random_state(),
    )
