"""The cards, sentences, charts and tables that describe a bagged ensemble's result."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from core.data.split import Split
from dashboard.common.bagged_experiment import BaggedResult
from dashboard.common.cards import (
    Card,
    create_leading_card,
    create_metric_cards,
    create_rare_class_cards,
    describe_lack_of_skill,
    describe_rare_class,
    describe_score_baseline,
    get_metric_slot,
)
from dashboard.common.evidence_summaries import (
    add_evidence_line,
    describe_evidence,
    describe_misleading_test,
    describe_verdict,
)
from dashboard.common.experiments.bags import MemberVotes
from dashboard.common.experiments.budget import get_max_members
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.prediction_grid import GridPredictionJob
from dashboard.common.experiments.predictors import EnsemblePredictor
from dashboard.common.experiments.scores import (
    RegressionMetrics,
    Score,
    compute_leading_gap,
    get_leading_value,
)
from dashboard.common.export.tables import append_unlabeled_rows, create_predictions_table
from dashboard.common.figures.chart import Chart
from dashboard.common.figures.prediction_surface import (
    MAX_MEMBER_CURVES,
    Probe,
    plot_prediction_surface,
)
from dashboard.common.figures.score_curves import plot_accuracy_curve
from dashboard.common.formatting import (
    format_compact,
    format_comparison,
    format_percent,
    format_plural,
    format_score,
    join_sentences,
)
from dashboard.common.surface import describe_leading_classes, describe_probe_target, locate_probe

METRIC_LABELS = {"test": "Test {}", "oob": "OOB {}", "train": "Train {}"}
SUBSET_NAMES = {"oob": "Out of bag", "train": "Train"}


def describe_result(
    result: BaggedResult, baseline_comparison: str = "", is_brief: bool = False
) -> str:
    """How the ensemble does against one learner, and what qualifies its out-of-bag score.

    `is_brief` omits the figures of the evidence against one learner.
    """
    title, stage, row_count = result.experiment.title, result.stage, result.split.n_train
    rare_note = describe_rare_class(stage.test or stage.oob, "test" if stage.test else "oob")
    verdict = describe_verdict(result.evidence) if is_brief and result.evidence else ""
    comparison = verdict or describe_evidence(result.evidence)
    if not (comparison or rare_note):
        difference = result.compare_with(result.single)
        comparison = format_comparison(title, result.experiment.single_name, difference)
    if lack_of_skill := describe_lack_of_skill(title, result.split, stage.test):
        return join_sentences(rare_note, comparison, lack_of_skill)
    oob_note = ""
    if not stage.oob:
        oob_note = "No row is left out, so there is no out-of-bag (OOB) score."
    elif row_count > stage.oob.n_rows:
        oob_note = (
            f"The out-of-bag (OOB) score uses only {stage.oob.n_rows:,} of the {row_count:,} rows."
        )
    elif not (stage.test or result.evidence or rare_note):
        oob_note = (
            "No row is set aside for testing. The out-of-bag (OOB) rows estimate the score on "
            f"new rows: {format_score(stage.oob.value)}."
        )
    # The warning is about the baseline that has a card.
    baseline = result.baseline if result.experiment.baseline else result.single
    test_gap = compute_leading_gap(stage.test, baseline.test if baseline else None)
    warning = describe_misleading_test(result.baseline_evidence or result.evidence, test_gap)
    return join_sentences(rare_note, comparison, baseline_comparison, warning, oob_note)


def describe_fallbacks(result: BaggedResult) -> str:
    if not (count := result.stage.n_fallbacks):
        return ""
    if result.split.n_classes:
        return f"Members that could not fit their bag, and give its class shares instead: {count}."
    return f"Members that could not fit their bag, and give its mean instead: {count}."


def create_result_cards(result: BaggedResult) -> list[Card]:
    """The ensemble's scores, and that of the baseline ensemble or else of one learner."""
    split = result.split
    if not split.n_classes:
        *error_cards, r2_card = _create_regression_cards(result)
        return [*error_cards, add_evidence_line(r2_card, result.evidence)]
    if not split.n_test:
        rare_cards = create_rare_class_cards("OOB {}", result.stage.oob, "oob")
        first, *others = rare_cards or create_score_cards(result, "oob", "train")
        return [add_evidence_line(first, result.evidence), *others]
    single_score = result.single.test if result.single else None
    if result.experiment.baseline:
        label, score = "Plain bagging's test {}", result.baseline and result.baseline.test
        line = (
            f"One learner: {format_score(get_leading_value(single_score))}" if single_score else ""
        )
    else:
        label, score = "One learner's test {}", single_score
        learner = LEARNERS[result.experiment.config.estimator].get_title(split)
        line = f"{learner}, on all {split.n_train:,} rows"
    if score:
        baseline_card = create_leading_card(label, score, line=line)
    else:
        baseline_card = Card(label.format(get_metric_slot(split)), "…", line)
    rare_cards = create_rare_class_cards("Test {}", result.stage.test)
    test_card, *other_cards = rare_cards or create_score_cards(result, "test", "oob")
    return [
        add_evidence_line(test_card, result.evidence),
        *other_cards,
        add_evidence_line(
            baseline_card, result.baseline_evidence or result.evidence, is_baseline=True
        ),
    ]


def create_score_cards(result: BaggedResult, *subsets: str) -> list[Card]:
    """The leading score, for those of "test", "oob" and "train" that have rows."""
    stage, split = result.stage, result.split
    rows: dict[str, slice | np.ndarray] = {"test": split.test, "train": split.train}
    rows["oob"] = np.flatnonzero(stage.has_oob)
    cards = []
    for subset in subsets:
        if score := getattr(stage, subset):
            line = describe_score_baseline(split, rows[subset], score)
            cards.append(create_leading_card(METRIC_LABELS[subset], score, subset, line))
    return cards


def plot_score_curve(result: BaggedResult) -> Chart:
    max_members = get_max_members(result.split, result.experiment.config.estimator)
    baseline_curves = None
    if result.experiment.baseline:
        baseline_curves = result.baseline.curves if result.baseline else {}
    single_score = result.single.test if result.single else None
    return plot_accuracy_curve(
        result.split, result.stage, max_members, single_score, baseline_curves
    )


def plot_ensemble_surface(
    result: BaggedResult, grid_job: GridPredictionJob, probe_point: tuple[float, ...]
) -> Chart:
    size, split = result.stage.size, result.split
    grid, votes = grid_job.get_mean_slice(size)
    probe: Probe | None = None
    if probe_point:
        target = locate_probe(grid, probe_point, votes)
        lines = _describe_votes(split, MemberVotes(result.predict_member_votes(target.X)))
        probe = target.position, [*describe_probe_target(split, target), *lines]
    curve_count = 0 if split.n_classes else min(size, MAX_MEMBER_CURVES)
    title = result.experiment.title
    return plot_prediction_surface(
        format_plural("{title}, {n} member", "{title}, {n} members", size, title=title),
        grid,
        votes,
        predictions=result.stage.predictions,
        members=[grid_job.get_member_votes(index) for index in range(curve_count)],
        probe=probe,
    )


def create_result_table(result: BaggedResult, **more_predictions: np.ndarray) -> pd.DataFrame:
    """The Predictions CSV: a column for every model that has a card."""
    stage = result.stage
    oob_predictions = np.where(stage.has_oob, stage.oob_predictions, np.nan)
    predictions = {"ensemble": stage.predictions, "out of bag": oob_predictions}
    for name, model in {"one learner": result.single, "plain bagging": result.baseline}.items():
        if model:
            predictions[name] = model.predictions
    probabilities = {"ensemble P({})": partial(result.ensemble.predict_split_proba, stage.size)}
    table = create_predictions_table(result.split, predictions | more_predictions, probabilities)
    return append_unlabeled_rows(table, EnsemblePredictor(result.ensemble, stage.size))


def _create_regression_cards(result: BaggedResult) -> list[Card]:
    scores = {subset: getattr(result.stage, subset) for subset in METRIC_LABELS}
    (subset, metrics), *rest = [(n, s) for n, s in scores.items() if type(s) is RegressionMetrics]
    others: dict[str, Score | None] = {
        "Plain bagging": result.baseline.test if result.baseline else None,
        "One learner": result.single.test if result.single else None,
    }
    others |= {SUBSET_NAMES[name]: score for name, score in rest}
    return create_metric_cards(metrics, METRIC_LABELS[subset], result.split.dataset.unit, others)


def _describe_votes(split: Split, votes: MemberVotes) -> Sequence[str]:
    shares, counts = votes.mean, votes.top_class_counts
    if not split.n_classes:
        low, high = map(format_compact, votes.vote_range)
        return [f"Average {format_compact(shares[0])}", f"Members {low} to {high}"]

    def describe_class(name: str, index: int) -> str:
        share = format_percent(shares[index], 1)
        return f"{name}: probability {share}, favourite of {counts[index]}"

    return describe_leading_classes(split, shares, describe_class)
