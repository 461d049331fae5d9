"""Hard voting, soft voting and stacking of different learners."""

from collections.abc import Sequence
from functools import partial

from core.data.split import Split
from dashboard.common import error_analysis
from dashboard.common.cards import Card
from dashboard.common.evidence import Evidence
from dashboard.common.experiments.edited_row import RowSelection
from dashboard.common.experiments.prediction_grid import VOTER_RESOLUTION
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.experiments.thresholds import DecisionRule, ModelOutput
from dashboard.common.experiments.voting import Voter
from dashboard.common.export.prediction import ScriptModel
from dashboard.common.figures.chart import Chart
from dashboard.common.figures.digits import plot_digit
from dashboard.common.gestures import GestureHandler
from dashboard.common.surface import SurfaceSettings, format_row_name, move_probe
from dashboard.components.live_slider import Slider
from dashboard.lessons.voting import export, figures, parameters, summaries
from dashboard.lessons.voting.comparison import compare_vote, create_member_pair, select_best_voter
from dashboard.lessons.voting.experiment import (
    VotingResult,
    compute_worked_example,
    decompose_errors,
    fit_vote,
    predict_members_on_grid,
)
from dashboard.lessons.voting.gestures import select_clicked_row
from dashboard.lessons.voting.page_controls import render_sliders, select_config
from dashboard.lessons.voting.predictor import get_predictor
from dashboard.ui.data_controls import DATA_PARAMETERS, require_test_rows, select_data, select_row
from dashboard.ui.errors_view import (
    ERROR_PARAMETERS,
    ErrorsView,
    render_errors_view,
    select_decision_rule,
)
from dashboard.ui.evidence_view import SCATTER_VARIANT, render_compare_link, render_score_scatter
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import render_formulas, render_header
from dashboard.ui.predict_view import (
    PREDICT_PARAMETERS,
    PREDICT_VARIANT,
    render_predict_view,
    reserve_main_controls,
)
from dashboard.ui.presets import render_presets
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.row_editor import select_edited_row
from dashboard.ui.settings import format_query_value
from dashboard.ui.state import get_page
from dashboard.ui.surface_controls import SURFACE_PARAMETERS, select_surface
from dashboard.ui.views import ViewGroup, select_view

VIEWS: dict[str, str | ViewGroup] = {
    "surface": "The vote",
    "row": ViewGroup("One row", "Show", {"row": "In the picture", **PREDICT_VARIANT}),
    "example": "Worked example",
    "errors": "Errors",
    **SCATTER_VARIANT,
}
PARAMETERS = (
    *(*DATA_PARAMETERS, *SURFACE_PARAMETERS, "estimators", "voting", "weights", "n_estimators"),
    *("max_depth", "random_state", "ballots", "cv", "all_rows"),
    *(*ERROR_PARAMETERS, *PREDICT_PARAMETERS),
)
PRESETS = {
    "helps": {"estimators": "linear,bayes,tree", "voting": "soft"},
    "does_not_help": {"data": "xor", "voting": "soft"},
}
STACK_HINTS = {
    "stacking": "Cross-validated: each training row is predicted by members fitted without it. "
    "A second model learns from these predictions how far to trust each member.",
    "leaky": "The leak: members are judged on rows they have seen, so memorising looks like skill.",
}
FORMULAS = {
    r"\underset{c}{\mathrm{argmax}} \sum_m w_m \, [\hat y_m = c]": (
        "Hard: the class with the most weighted votes."
    ),
    r"\underset{c}{\mathrm{argmax}} \sum_m w_m \, P_m(c)": (
        "Soft: the class with the most weighted probability."
    ),
    r"\sum_m w_m \, \hat y_m \big/ \sum_m w_m": "For a number: the weighted mean.",
    r"b + \sum_m w_m \, \hat y_m": (
        "Stacking: a linear model learns b and the weights. For two classes, ŷ is a member's "
        "probability of the second class, and the sum is the log-odds of that class."
    ),
}


def render_page() -> None:
    render_header("How should models vote?", PARAMETERS)
    render_formulas(FORMULAS)
    view = select_view(VIEWS, error_analysis.ERROR_VIEW_ALIASES)
    if view == "example":
        render_worked_example()
        return

    if view == "predict":
        reserve_main_controls()
    data = select_data(SplitSettings("moons"), allow_all_rows=True, splits_tiny_data=True)
    split = data.split
    row_index = select_scored_row(split) if view == "row" else None
    selection = select_edited_row(split) if view == "predict" else None
    config = select_config(split, view)
    surface = select_surface(split)
    decision_rule = select_decision_rule(split) if view == "errors" else None
    if view in ("surface", "test_sets"):
        render_presets(**PRESETS)
    render_compare_link()

    result = fit_vote(split, config)
    if row_index is not None:
        render_row(data.settings, result, surface, row_index)
    elif selection:
        render_predictions(data.settings, result, selection)
    elif view == "surface":
        render_vote(data.settings, result, surface)
    elif view == "test_sets":
        render_test_sets(data.settings, result)
    elif split.dataset.true_function:
        render_bias_variance(data.settings, result, surface)
    else:
        render_test_errors(data.settings, result, decision_rule)


def select_scored_row(split: Split) -> int:
    """A change of row or of view removes the probe, whose box would seem to describe the row."""
    label, rows = ("Test row", split.test) if split.n_test else ("Training row", split.train)
    row_index, page = select_row(label, split, rows), get_page()
    previous, current = page.state.link, page.settings.link
    if "probe" in previous and any(previous.get(n) != current.get(n) for n in ("view", "row")):
        page.settings.update(probe=())
    return row_index


def render_result(
    settings: SplitSettings,
    result: VotingResult,
    best_voter: Voter | None,
    conclusion: str,
    cards: Sequence[Card],
    charts: Sequence[Chart],
    addition: export.Addition,
    **handlers: GestureHandler,
) -> None:
    render_conclusion(summaries.describe_excluded_members(result), conclusion)
    render_cards(cards)
    render_charts(*charts, **handlers)
    render_export_menu(
        partial(export.write_voting_script, settings, result, best_voter, addition),
        partial(export.create_vote_table, result),
    )


def render_vote(settings: SplitSettings, result: VotingResult, surface: SurfaceSettings) -> None:
    split, handlers = result.split, {}
    grid = None if surface.shows_digits else surface.get_grid(split, VOTER_RESOLUTION)
    member_votes = predict_members_on_grid(result, grid) if grid else []
    comparison = compare_vote(result)
    if grid:
        charts = [figures.plot_vote_surface(result, grid, member_votes, surface.probe)]
        charts += [] if result.stacks else figures.plot_thumbnails(result, grid, member_votes)
        handlers["probe"] = partial(move_probe, grid)
    else:
        charts = figures.plot_digit_galleries(result, comparison.best_voter)
    if result.stacks:
        charts = [charts[0], figures.plot_stack_weights(result)]
    render_result(
        settings,
        result,
        comparison.best_voter,
        summaries.describe_vote(result, comparison),
        summaries.create_vote_cards(result, comparison),
        charts,
        partial(export.add_comparison, comparison=comparison, shows_digits=not grid),
        **handlers,
    )
    render_hint(
        STACK_HINTS.get(
            result.config.rule, "A vote can help where members make different mistakes."
        ),
        "Hard counts answers; soft averages probabilities." if "hard" in result.by_rule else "",
        summaries.describe_test_leader(result, comparison),
    )


def render_test_sets(settings: SplitSettings, result: VotingResult) -> None:
    require_test_rows(result.split)
    best_voter, picked_by = select_best_voter(result, wait=True)
    assert best_voter

    def write_script(evidence: Evidence) -> str:
        addition = partial(export.add_gap_to_best, evidence=evidence)
        return export.write_voting_script(settings, result, best_voter, addition)

    pair = create_member_pair(result, best_voter)
    create_predictions = partial(export.create_vote_table, result)
    remark = summaries.describe_caveats(result, picked_by)
    render_score_scatter(result.split, pair, write_script, create_predictions, remark=remark)


def render_row(
    settings: SplitSettings, result: VotingResult, surface: SurfaceSettings, row_index: int
) -> None:
    split, handlers = result.split, {}
    if surface.shows_digits:
        picture = plot_digit(format_row_name(split, row_index), split, row_index)
    else:
        grid = surface.get_grid(split, VOTER_RESOLUTION)
        member_votes = predict_members_on_grid(result, grid)
        picture = figures.plot_vote_surface(result, grid, member_votes, surface.probe, row_index)
        handlers["probe"] = partial(select_clicked_row, grid, row_index)
    comparison = compare_vote(result, with_evidence=False)
    render_result(
        settings,
        result,
        comparison.best_voter,
        summaries.describe_row(result, row_index),
        summaries.create_vote_cards(result, comparison),
        [picture, figures.plot_ballots(result, row_index)],
        partial(export.add_ballots, row_index=row_index),
        **handlers,
    )
    render_hint(
        "What each member says about one row, and the result of the vote.",
        "Click a test row to choose it." if handlers and split.n_test else "",
    )


def render_predictions(
    settings: SplitSettings, result: VotingResult, selection: RowSelection
) -> None:
    print_members = t'print("Members:", [m.predict(row).tolist()[0] for _, m in members])'
    render_predict_view(
        get_predictor(result),
        selection,
        ScriptModel(export.get_model_variable(result), print_members, uses_scaler=False),
        lambda add_steps: export.write_voting_script(
            settings, result, None, lambda script, _: add_steps(script)
        ),
        partial(export.create_vote_table, result),
        summaries.describe_excluded_members(result),
    )


def render_test_errors(
    settings: SplitSettings, result: VotingResult, rule: DecisionRule | None
) -> None:
    split = result.split
    require_test_rows(split)
    comparison = compare_vote(result, with_evidence=False)
    best = comparison.best_voter
    assert best
    view = ErrorsView(
        split=split,
        models=[
            ModelOutput.from_prediction(summaries.get_vote_name(result), split, result.selected),
            ModelOutput.from_prediction(f"Best member ({best.title})", split, best),
        ],
        variables=(export.get_model_variable(result), t"best"),
        write_script=lambda add_steps: export.write_voting_script(
            settings, result, best, lambda script, _: add_steps(script)
        ),
        create_predictions=partial(export.create_vote_table, result),
        create_regression_cards=partial(summaries.create_vote_cards, result, comparison),
        remark=summaries.describe_caveats(result, comparison.picked_by),
        is_vote_share=result.config.rule == "hard",
    )
    render_errors_view(view, rule)


def render_bias_variance(
    settings: SplitSettings, result: VotingResult, surface: SurfaceSettings
) -> None:
    grid = surface.get_grid(result.split, VOTER_RESOLUTION)
    members, average = decompose_errors(result, grid)
    members.sort(key=lambda member: member.variance.value)
    render_result(
        settings,
        result,
        None,
        summaries.describe_variances(members, average),
        error_analysis.create_decomposition_cards(members[-1], average),
        [error_analysis.plot_decomposition(grid, each) for each in (members[-1], average)],
        export.add_bias_variance,
    )
    render_hint(error_analysis.BIAS_VARIANCE_HINT)


def render_worked_example() -> None:
    default: tuple[int, ...] = parameters.DEFAULT_BALLOTS
    ballots = get_page().settings.read("ballots", default, parameters.parse_ballots)
    sliders = [
        Slider(f"Voter {number}: P(A) in %", percent, 0, 100)
        for number, percent in enumerate(ballots, start=1)
    ]
    render_sliders("ballots", sliders, lambda values: format_query_value([*map(round, values)]))

    example = compute_worked_example(ballots)

    render_conclusion(summaries.describe_example(example))
    render_cards(summaries.create_example_cards(example))
    render_charts(*figures.plot_worked_example(example))
    render_hint("Change how sure each voter is of class A. When do hard and soft voting disagree?")
    render_export_menu(partial(export.write_example_script, ballots))
