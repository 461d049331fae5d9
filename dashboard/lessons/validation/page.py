"""Cross-validation: choosing a setting without the test rows, and why that matters."""

import re
from functools import partial

from core.data.split import Split
from dashboard.common.experiments.cross_validation import DEFAULT_FOLDS
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.lessons.validation import export, figures, optimism, summaries
from dashboard.lessons.validation.experiment import (
    Experiment,
    compute_fold_scores,
    compute_learning_curve,
    compute_validation_curve,
    fit_final_model,
)
from dashboard.lessons.validation.sweeps import MIN_FOLDS, Sweep, get_max_folds, list_sweeps
from dashboard.runtime.scheduler import wait_for_result
from dashboard.ui.controls import get_container, render_button, select_number, select_option
from dashboard.ui.data_controls import DATA_PARAMETERS, select_data
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import render_formulas, render_header
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.state import get_page
from dashboard.ui.views import select_view

VIEWS = {"folds": "Folds", "curve": "Choose", "optimism": "Optimism", "learning": "Learning curve"}
TUNED_PARAMETERS = ("max_depth", "degree", "max_features", "n_estimators")
PARAMETERS = (*DATA_PARAMETERS, *TUNED_PARAMETERS, "param_name", "fold", "n_iter", "n_splits")
FORMULAS = {
    r"\text{CV} = \tfrac1k \sum_j s_j": (
        "The cross-validation score: the mean over k folds, where sⱼ is the score on fold j of a "
        "model that did not learn from it."
    ),
    r"\text{SE} = \text{sd}(s_1, \dots, s_k) / \sqrt k": (
        "Its standard error. It is only a rough guide, since the folds share training rows."
    ),
    r"E[\max_m \hat s_m] \ge \max_m E[\hat s_m]": (
        "On average, the best of several noisy scores is at least as high as the best true score."
    ),
}
# Noise, so that the curves have a clear peak. Optimism draws fresh tables of the usual size.
DEFAULT_DATA, OPTIMISM_DATA = SplitSettings("moons", n_samples=600, noise=0.4), SplitSettings()
TESTED_VALUE_PATTERN = re.compile(rf"({'|'.join(TUNED_PARAMETERS)}):[1-9][0-9]{{0,4}}")


def render_page() -> None:
    render_header("How do we choose a setting?", PARAMETERS)
    render_formulas(FORMULAS)
    view = select_view(VIEWS)
    data = select_data(OPTIMISM_DATA if view == "optimism" else DEFAULT_DATA)
    tested_values = read_tested_values()
    if view == "optimism":
        render_optimism(data.split)
        return

    sweep, value = select_setting(data.split, can_play=view != "folds")
    n_folds = select_fold_count(data.split, is_main=view == "folds")
    experiment = Experiment(data.settings, data.split, sweep, value, n_folds)

    match view:
        case "folds":
            render_folds(experiment)
        case "curve":
            render_validation_curve(experiment, tested_values)
        case "learning":
            render_learning_curve(experiment)


def read_tested_values() -> tuple[str, ...]:
    """The values tested on these test rows, such as "max_depth:4". The latest is last."""

    def parse_tested_values(text: str) -> tuple[str, ...]:
        tested_values = tuple(dict.fromkeys(text.split(","))) if text else ()
        if not all(map(TESTED_VALUE_PATTERN.fullmatch, tested_values)):
            raise ValueError(f"tested={text!r} is not a list of parameter:value")
        return tested_values

    return get_page().settings.read("tested", (), parse_tested_values, scope=DATA_PARAMETERS)


def select_setting(split: Split, can_play: bool) -> tuple[Sweep, int]:
    sweeps = list_sweeps(split)
    parameter = select_option(
        "param_name",
        "Setting",
        {name: sweep.label for name, sweep in sweeps.items()},
        default="max_depth",
        help="A polynomial needs a table with few columns, and features per split at least two.",
    )
    sweep = sweeps[parameter]
    scope = ("data",) if parameter == "max_features" else ()
    value = select_number(
        parameter,
        sweep.label,
        1,
        sweep.values[-1],
        default=sweep.default,
        play=can_play,
        scope=scope,
    )
    return sweep, value


def select_fold_count(split: Split, is_main: bool) -> int:
    return select_number(
        "cv",
        "Folds",
        MIN_FOLDS,
        get_max_folds(split),
        default=DEFAULT_FOLDS,
        section="main" if is_main else "more",
    )


def render_folds(experiment: Experiment) -> None:
    split, n_folds = experiment.split, experiment.n_folds
    fold = select_number(
        "fold", "Folds so far", 1, n_folds, default=n_folds, play=True, scope=("cv",)
    )

    curve = compute_fold_scores(experiment)
    scores = curve.validation.values[0, :fold]

    render_conclusion(summaries.describe_folds(split, scores))
    render_cards(summaries.create_fold_cards(split, scores))
    render_charts(figures.plot_folds(experiment, curve.job.folds, scores))
    render_hint(
        "Validation rows are training rows that are held back to compare settings. Press Play."
    )
    render_export_menu(
        partial(export.write_folds_script, experiment, curve.job, fold),
        partial(export.create_predictions, curve, fold_count=fold),
    )


def render_validation_curve(experiment: Experiment, tested_values: tuple[str, ...]) -> None:
    split, sweep, value = experiment.split, experiment.sweep, experiment.value
    current = f"{sweep.parameter}:{value}"
    is_committed = tested_values[-1:] == (current,)
    if get_container("tested", "main") and not is_committed:
        earlier = [other for other in tested_values if other != current]
        render_button("Commit, and see the test score", "tested", tested=[*earlier, current])

    curve = compute_validation_curve(experiment)
    result = wait_for_result(split, fit_final_model, split, sweep, value) if is_committed else None

    render_conclusion(summaries.describe_curve(split, curve, result, len(tested_values)))
    render_cards(summaries.create_curve_cards(split, curve, result))
    render_charts(
        figures.plot_validation_curve(experiment, curve, result),
        pick_value=lambda click: {sweep.parameter: round(click.x)},
    )
    render_hint(
        "Click the curve or move the slider, then commit.",
        "A common rule takes the simplest value within one standard error of the peak.",
    )
    render_export_menu(
        partial(export.write_curve_script, experiment, curve, is_committed),
        partial(export.create_predictions, curve, result),
    )


def render_optimism(split: Split) -> None:
    n_folds = select_fold_count(split, is_main=False)
    tree_count = len(optimism.list_tree_settings(split, n_folds))
    n_tried = select_number("n_iter", "Trees tried", 1, tree_count, default=tree_count, play=True)
    n_repeats = select_number(
        "n_splits",
        "Repeats",
        optimism.MIN_REPEATS,
        optimism.get_max_repeats(split, n_folds),
        default=optimism.DEFAULT_REPEATS,
        note="Each is a fresh table" if optimism.has_fresh_rows(split) else "Each is another split",
    )

    result = optimism.measure_optimism(split, n_folds, n_tried, n_repeats)

    render_conclusion(summaries.describe_optimism(result))
    render_cards(summaries.create_optimism_cards(result))
    render_charts(figures.plot_optimism(result), pick_value=lambda c: {"n_iter": round(c.x)})
    render_hint(
        "What if we break the rule, and keep the tree with the best test score? Press Play."
    )
    render_export_menu(partial(export.write_optimism_script, result))


def render_learning_curve(experiment: Experiment) -> None:
    curve = compute_learning_curve(experiment)

    render_conclusion(summaries.describe_learning_curve(curve))
    render_cards(summaries.create_learning_cards(experiment.split, curve))
    render_charts(figures.plot_learning_curve(experiment, curve))
    render_hint(
        "Where the curves have met, more rows add little. A wide gap leaves room for them to help.",
        "Press Play.",
    )
    render_export_menu(
        partial(export.write_learning_script, experiment, curve),
        partial(export.create_predictions, curve),
    )
