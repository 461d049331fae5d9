"""Why a majority of mediocre voters can be nearly always right, and when it is not."""

from functools import partial

from dashboard.common.experiments.budget import get_max_members
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.figures.chart import Chart
from dashboard.lessons.majority import export, figures, summaries
from dashboard.lessons.majority.experiment import (
    MAX_VOTERS,
    SimulatedVote,
    TheoreticalMajority,
    compute_accuracy_curve,
    measure_ensemble,
    predict_majority,
    simulate_vote,
)
from dashboard.runtime.scheduler import compute_cached
from dashboard.ui import model_controls
from dashboard.ui.controls import (
    Section,
    get_next_seed,
    render_button,
    select_number,
    select_option,
    select_seed,
)
from dashboard.ui.data_controls import DATA_PARAMETERS, select_data
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import render_formulas, render_header
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.views import select_view

VIEWS = {"theory": "In theory", "curve": "As voters join", "real": "A real ensemble"}
PARAMETERS = (
    *(*DATA_PARAMETERS, "n_voters", "p", "correlation", "vote"),
    *("estimator", "max_depth", "max_samples", "n_estimators", "random_state"),
)
FORMULAS = {
    r"\sum_{k > n/2} \binom nk p^k (1 - p)^{n - k}": (
        "The chance that over half of n independent voters are right."
    ),
    r"\frac{p (1 - p)}{n} \big(1 + (n - 1) \rho\big)": (
        "The variance of the share of right votes. If the correlation ρ is above 0, more voters "
        "cannot bring it to 0."
    ),
    r"q \sim \mathrm{Beta}\big(p \tfrac{1 - \rho}{\rho}, (1 - p) \tfrac{1 - \rho}{\rho}\big)": (
        "This page's model of correlation: each question draws one chance q of a right vote, which "
        "all voters share. Other models with the same ρ give other results."
    ),
}
VOTER_STOPS = sorted(
    {*range(1, 22), 25, 31, 41, 50, 51, 75, 100, 101, 151, 201, 301, 401, 500, 501, 751}
    | {1000, 1001, 1501, 2001, 3001, 4001, 5001, 7501, 10_000, MAX_VOTERS}
)


def render_page() -> None:
    render_header("Why does a majority win?", PARAMETERS)
    render_formulas(FORMULAS)
    view = select_view(VIEWS)
    if view == "real":
        render_real_ensemble()
    else:
        render_theory(shows_curve=view == "curve")


def render_theory(shows_curve: bool) -> None:
    n_voters = select_number("n_voters", "Voters", 1, MAX_VOTERS, default=501, stops=VOTER_STOPS)
    p = select_number("p", "Each voter's accuracy", 0.0, 1.0, default=0.51, step=0.01)
    note = "At 0 the voters are independent. Above 0, a question is easy or hard for all of them."
    correlation = select_number(
        "correlation", "Error correlation", 0.0, 1.0, default=0.0, step=0.01, note=note
    )
    ties = select_tie_rule("main")
    seed = select_seed("vote", "Vote seed", 2)
    if not shows_curve:
        render_button("Vote again", "vote_again", vote=get_next_seed(seed))

    majority = predict_majority(n_voters, p, ties, correlation)
    if shows_curve:
        chart = plot_curve(majority)
    else:
        vote = SimulatedVote(*simulate_vote(n_voters, p, correlation, seed))
        chart = figures.plot_simulated_vote(vote, is_correlated=correlation > 0)

    render_conclusion(summaries.describe_theory(majority))
    render_cards(summaries.create_theory_cards(majority))
    render_charts(chart, figures.plot_vote_distribution(majority))
    render_hint("Each voter has the same chance to be right. Add voters, then correlate them.")
    render_export_menu(partial(export.write_theory_script, majority, seed))


def plot_curve(majority: TheoreticalMajority) -> Chart:
    compute_curve = partial(compute_cached, compute_accuracy_curve, MAX_VOTERS, majority.p)
    correlated = compute_curve(majority.correlation) if majority.correlation else None
    return figures.plot_accuracy_by_voters(majority, compute_curve(0.0), correlated)


def render_real_ensemble() -> None:
    data = select_data(
        SplitSettings("moons"), accepts=lambda n_classes: n_classes == 2, main=("data", "noise")
    )
    split = data.split
    estimator = model_controls.select_learner(split)
    config = BaggingConfig(
        estimator=estimator,
        max_depth=model_controls.select_max_depth(estimator),
        max_samples=model_controls.select_max_samples(split, split.n_train),
        random_state=model_controls.select_random_state(),
    )
    n_estimators = model_controls.select_n_estimators(split, "Members", estimator, default=101)
    ties = select_tie_rule("more")

    result = measure_ensemble(split, config, n_estimators, ties)

    render_conclusion(summaries.describe_ensemble(result))
    render_cards(summaries.create_ensemble_cards(result))
    render_charts(
        figures.plot_measured_accuracy(result, get_max_members(split, estimator)),
        figures.plot_row_difficulty(result.measured, result.theory),
    )
    render_hint("Real members tend to get the same hard rows wrong. Does the theory hold?")
    render_export_menu(
        partial(export.write_ensemble_script, data.settings, result),
        partial(export.create_ensemble_table, result),
    )


def select_tie_rule(section: Section) -> str:
    options = {"lose": "Loses", "coin": "Coin toss"}
    return select_option("ties", "A tie", options, default="lose", buttons=True, section=section)
