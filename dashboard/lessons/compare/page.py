"""Two questions: is any method best, and does each ensemble beat its own base learner?"""

from collections.abc import Mapping
from functools import partial

from core.data.resampling import create_resplit
from core.data.split import Split
from core.errors import InputError
from dashboard.common import evidence_summaries
from dashboard.common.cards import Card, create_score_card
from dashboard.common.experiments.budget import check_resplit_memory, get_max_members
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.learners import explain_abbreviations, get_default_voters
from dashboard.common.experiments.metrics import METRICS, Metric, get_leading_metric, list_metrics
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.thresholds import ModelOutput
from dashboard.common.experiments.voting import create_prediction
from dashboard.common.formatting import join_sentences
from dashboard.lessons.compare import export, figures, summaries
from dashboard.lessons.compare.experiment import (
    MAX_SPLITS,
    MIN_SPLITS,
    predict_all_rows,
    run_trials,
)
from dashboard.lessons.compare.gains import has_fresh_rows, list_paired_keys, measure_gains
from dashboard.lessons.compare.methods import (
    BOOSTED_TREE,
    ENSEMBLE_COUNT,
    FOREST,
    SINGLE_LEARNER,
    Method,
    create_methods,
    get_default_keys,
    list_unavailable_reasons,
)
from dashboard.lessons.compare.ranking import rank_methods
from dashboard.runtime.scheduler import compute_cached, wait_for_result
from dashboard.ui import model_controls
from dashboard.ui.controls import Section, select_number, select_option, select_options
from dashboard.ui.data_controls import DATA_PARAMETERS, select_data
from dashboard.ui.errors_view import (
    ERROR_PARAMETERS,
    ErrorsView,
    render_errors_view,
    select_decision_rule,
)
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import is_full_layout, render_formulas, render_header
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.results import (
    render_cards,
    render_charts,
    render_conclusion,
    render_hint,
    render_table,
)
from dashboard.ui.state import get_page
from dashboard.ui.views import select_view

VIEWS = {"scores": "Ranking", "gains": "Against its base learner", "errors": "Errors"}
VIEW_ALIASES = {"cost": "scores", "confusion": "errors"}
VIEW_PARAMETERS = ("max_depth", "method", "methods", "scoring", "split_number", *ERROR_PARAMETERS)
DEFAULT_SPLITS, DEFAULT_MEMBERS = 10, 30
FORMULAS = {
    r"t \cdot s \sqrt{\tfrac1k + \tfrac{n_\text{test}}{n_\text{train}}}": (
        "The margin on repeated splits: the lead that luck could give. s is the standard deviation "
        "of the paired gaps over k splits. In the ranking, t allows for picking the best of "
        "several. Accuracies often agree by chance, so for them s counts as at least one test row."
    ),
}


def render_page() -> None:
    render_header("Which method is best?", (*DATA_PARAMETERS, *VIEW_PARAMETERS))
    render_formulas(FORMULAS)
    view = select_view(VIEWS, VIEW_ALIASES)
    split = select_data(SplitSettings("moons")).split
    n_splits = select_split_count(split, get_section(view == "scores"))
    methods = select_method_settings(split, view)
    render_method_settings(split, methods)

    match view:
        case "scores":
            render_ranking(split, methods, n_splits)
        case "gains":
            render_gains(split, methods, n_splits)
        case _:
            render_errors(split, methods, n_splits)


def get_section(is_main: bool) -> Section:
    return "main" if is_main else "more"


def select_split_count(split: Split, section: Section) -> int:
    is_large = get_max_members(split, n_ensembles=ENSEMBLE_COUNT) < DEFAULT_SPLITS
    default = MIN_SPLITS if is_large else DEFAULT_SPLITS
    return select_number(
        "n_splits", "Splits", MIN_SPLITS, MAX_SPLITS, default=default, section=section
    )


def select_method_settings(split: Split, view: str) -> dict[str, Method]:
    estimator = model_controls.select_learner(split, get_section(view == "gains"))
    n_estimators = model_controls.select_n_estimators(
        split,
        "Members",
        estimator,
        default=DEFAULT_MEMBERS,
        ensemble_count=ENSEMBLE_COUNT,
        section=get_section(view == "scores"),
    )
    config = BaggingConfig(
        estimator=estimator,
        max_depth=model_controls.select_max_depth(estimator),
        # Half of the rows, since pasting all of them would give equal bags.
        max_samples=model_controls.select_max_samples(split, split.n_train // 2, "more"),
        max_features=model_controls.select_max_features(
            split, "Features per member", max(1, len(split.columns) // 2), "more"
        ),
        random_state=model_controls.select_random_state(),
    )
    return create_methods(split, config, n_estimators)


def select_metric(split: Split, section: Section) -> Metric:
    default = get_leading_metric(split)
    if not split.n_classes:
        return default
    options = {metric.key: metric.label for metric in list_metrics(split)}
    key = select_option(
        "scoring",
        "Score",
        options,
        default=default.key,
        help=join_sentences(*summaries.METRIC_DEFINITIONS.values()),
        section=section,
        scope=("data",),
    )
    return METRICS[key]


def select_method_keys(split: Split, methods: Mapping[str, Method]) -> tuple[str, ...]:
    """The single learner is always compared, so it is not an option."""
    titles = {k: m.title for k, m in methods.items() if k not in (SINGLE_LEARNER, BOOSTED_TREE)}
    abbreviations = explain_abbreviations(get_default_voters(split))
    return select_options(
        "methods",
        "Methods",
        titles,
        default=get_default_keys(split, methods),
        buttons=True,
        help=join_sentences(abbreviations, *list_unavailable_reasons(split)),
    )


def render_method_settings(split: Split, methods: Mapping[str, Method]) -> None:
    if not is_full_layout():
        return
    page = get_page()
    expander = page.layout.menus.expander(
        "What each method gets", key=page.get_key("method_settings"), on_change="rerun"
    )
    if expander.open:
        for sentence in summaries.describe_method_settings(split, methods):
            expander.caption(escape_markdown(sentence))


def render_ranking(split: Split, methods: Mapping[str, Method], n_splits: int) -> None:
    metric = select_metric(split, "main")
    if not (keys := select_method_keys(split, methods)):
        raise InputError("Choose at least one method to compare with one learner.")

    ensembles = [key for key in keys if methods[key].is_ensemble]
    fitted_keys = keys if has_fresh_rows(split) else list_paired_keys(methods, keys)
    trials = run_trials(split, methods, fitted_keys, n_splits, metric)
    ranking = rank_methods(split, {k: methods[k] for k in (SINGLE_LEARNER, *keys)}, trials, metric)
    gains = measure_gains(split, methods, ensembles, metric, trials)

    gain_count = summaries.describe_gain_count(split, gains, len(ensembles)) if ensembles else ""
    render_conclusion(summaries.describe_ranking(split, ranking, gain_count))
    render_cards(summaries.create_ranking_cards(split, ranking))
    render_charts(figures.plot_scores(split, ranking))
    table = summaries.create_ranking_table(split, ranking)
    render_table(f"Gap to {ranking.leader.method.title}", table)
    render_hint(
        "A method is behind only if its gap exceeds the margin for luck, which is wide when the "
        "best of several is picked. Too close does not mean equal."
    )
    render_export_menu(partial(export.write_ranking_script, split, methods, trials, ranking, gains))


def render_gains(split: Split, methods: Mapping[str, Method], n_splits: int) -> None:
    metric = select_metric(split, "more")
    titles = {key: method.title for key, method in methods.items() if method.is_ensemble}
    selected = select_option("method", "On the cards", titles, default=FOREST)
    keys = [
        k for k in dict.fromkeys([selected, *select_method_keys(split, methods)]) if k in titles
    ]

    trials = {}
    if not has_fresh_rows(split):
        required_keys = list_paired_keys(methods, [selected])
        paired_keys = list_paired_keys(methods, keys)
        trials = run_trials(split, methods, paired_keys, n_splits, metric, required_keys)
    gains = measure_gains(split, methods, keys, metric, trials, wait=True)
    shown = next(gain for gain in gains if gain.key == selected)

    render_conclusion(
        summaries.describe_gain_count(split, gains, len(keys)),
        evidence_summaries.describe_evidence(shown.evidence),
    )
    render_cards(evidence_summaries.create_scatter_cards(shown.evidence, shown.result))
    render_charts(figures.plot_gains(split, methods, gains))
    table = summaries.create_gain_table(methods, gains, keys)
    render_table(summaries.format_gain_table_title(split), table)
    render_hint(
        "A large gain can come from a weak base learner, so this is no ranking.",
        evidence_summaries.MARGIN_EXPLANATION,
    )
    render_export_menu(partial(export.write_gains_script, split, methods, trials, gains, shown))


def render_errors(first_split: Split, methods: Mapping[str, Method], n_splits: int) -> None:
    """One split at a time: splits share rows, so pooled counts and intervals would mislead."""
    titles = {key: method.title for key, method in methods.items() if key != BOOSTED_TREE}
    selected = select_option("method", "Method", titles, default=FOREST)
    index = select_number("split_number", "Split", 1, n_splits, default=1) - 1
    rule = select_decision_rule(first_split)

    check_resplit_memory(first_split)
    split = compute_cached(create_resplit, first_split, index, MAX_SPLITS) if index else first_split
    if split.classes[: split.n_classes] != first_split.classes[: first_split.n_classes]:
        raise InputError("This split trains on other classes than the first. Choose another split.")
    fits = {
        key: wait_for_result(split, predict_all_rows, first_split, split, methods[key].model)
        for key in dict.fromkeys([selected, SINGLE_LEARNER])
    }
    models = [create_prediction(split, titles[key], fit.votes) for key, fit in fits.items()]

    def create_cards() -> list[Card]:
        pairs = zip(("Test R²", "One learner's test R²"), models, strict=False)
        return [create_score_card(label, model.test) for label, model in pairs if model.test]

    view = ErrorsView(
        split=split,
        models=[ModelOutput.from_prediction(model.title, split, model) for model in models],
        variables=[t"model", t"single"][: len(models)],
        write_script=partial(export.write_errors_script, first_split, methods, fits, index),
        create_predictions=partial(export.create_predictions, split, models),
        create_regression_cards=create_cards,
        remark=f"That is on split {index + 1} of {n_splits}.",
        is_vote_share=not methods[selected].model.has_probabilities(split),
    )
    render_errors_view(view, rule)
