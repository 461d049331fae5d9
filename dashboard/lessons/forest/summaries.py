"""The forest lesson's cards and sentences."""

import math
from collections.abc import Sequence

from core.data.split import Split
from dashboard.common.bagged_experiment import BaggedResult
from dashboard.common.bagged_summaries import create_score_cards, describe_result
from dashboard.common.cards import Card, describe_rare_class, get_metric_slot
from dashboard.common.evidence_summaries import describe_verdict, format_gap
from dashboard.common.experiments.estimator_configs import ForestConfig
from dashboard.common.experiments.metrics import AUC, find_rare_class, get_leading_metric
from dashboard.common.formatting import (
    format_fixed,
    format_score,
    format_truncated_list,
    join_sentences,
    shorten_all,
)
from dashboard.lessons.forest.diversity import Diversity
from dashboard.lessons.forest.experiment import ImportanceJob, count_root_split_features

MAX_NAME_LENGTH = 40
MAX_CONCLUSION_LENGTH = 232  # two lines at 1366 pixels


def describe_forest(result: BaggedResult) -> str:
    """Call `attach_evidence` first."""
    config, evidence = result.experiment.config, result.baseline_evidence
    assert isinstance(config, ForestConfig)
    if config.splitter == "best" and config.max_features == len(result.split.columns):
        comparison = "When each split may use every feature, the forest is plain bagging."
    elif evidence and evidence.result and (verdict := describe_verdict(evidence)):
        comparison = join_sentences(verdict, f"Gap: {format_gap(evidence.result)}.")
    else:
        comparison = ""
    is_long = len(describe_result(result, comparison)) > MAX_CONCLUSION_LENGTH
    return describe_result(result, comparison, is_brief=is_long)


def create_forest_cards(result: BaggedResult) -> list[Card]:
    """The scores on rows that the trees have not seen, or else on the training rows."""
    return create_score_cards(result, "test", "oob") or create_score_cards(result, "train")


def describe_diversity(split: Split, points: Sequence[Diversity]) -> str:
    if len(split.columns) == 1:
        return "With one feature there is nothing to choose from, so this forest is plain bagging."
    if len(points) < 2:
        return ""
    first, last = points[0], points[-1]
    return join_sentences(
        f"From {first.max_features} to {last.max_features} features per split, one tree's mean "
        f"score goes from {format_score(first.strength)} to {format_score(last.strength)}.",
        _describe_correlations(split, first, last),
    )


def describe_random_cuts(split: Split, best: Diversity, random: Diversity) -> str:
    """`best` and `random` are forests that differ only in their splitter."""
    return join_sentences(
        "With random cuts in place of the best, one tree's mean score goes from "
        f"{format_score(best.strength)} to {format_score(random.strength)}.",
        _describe_correlations(split, best, random),
    )


def _describe_correlations(split: Split, first: Diversity, last: Diversity) -> str:
    return join_sentences(
        "A correlation needs two trees that make errors."
        if math.isnan(first.correlation + last.correlation)
        else f"The correlation of their errors goes from {format_fixed(first.correlation)} to "
        f"{format_fixed(last.correlation)}.",
        "" if split.n_test else "Both are measured out of bag.",
    )


def create_diversity_cards(result: BaggedResult, diversity: Diversity) -> list[Card]:
    strength, correlation = diversity.strength, diversity.correlation
    metric = get_leading_metric(result.split).label
    line = f"{metric} on the test rows" if result.split.n_test else f"{metric} out of bag"
    if math.isnan(strength):
        line = f"{metric} is undefined on these rows"
    cards = [Card("Mean score of its trees", format_score(strength), line, exact=strength)]
    if not math.isnan(correlation):
        value, line = format_fixed(correlation), "1: the same errors. 0: unrelated"
        cards.append(Card("Correlation of their errors", value, line, exact=correlation))
    return [*cards, *create_score_cards(result, "test" if result.split.n_test else "oob")]


def create_tree_view_cards(result: BaggedResult) -> list[Card]:
    used_count = count_root_split_features(result.ensemble, result.stage.size)
    feature_count = len(result.split.dataset.features.columns)
    line = f"Of {feature_count:,}, over all the trees"
    root_card = Card("Features in first splits", f"{used_count:,}", line, exact=used_count)
    return [*create_forest_cards(result), root_card]


def describe_importances(result: BaggedResult, job: ImportanceJob) -> str:
    split, size = result.split, result.stage.size
    names = list(split.dataset.features)
    labels = [f"“{name}”" for name in shorten_all(names, MAX_NAME_LENGTH)]
    if not (permutation := job.get_permutation(size)):
        impurity = job.get_impurity(size).values
        return join_sentences(
            f"The trees remove most impurity with {labels[impurity.argmax()]}."
            if impurity.any()
            else "No tree makes a split.",
            _describe_missing_permutation(split),
        )
    significant = [labels[index] for index in permutation.significant_indices]
    slots = {"metric": get_metric_slot(split), "names": format_truncated_list(significant, 4)}
    if significant:
        finding = "Shuffling clearly lowers {metric} for: {names}."
    else:
        finding = "On these test rows, no single feature clearly lowers {metric} when shuffled."
    if job.metric == AUC and not significant:  # this must not read as if nothing was learnt
        return join_sentences(
            describe_rare_class(result.stage.test, "test"),
            "Guessing scores 0.500. No single shuffle clearly lowers the AUC, but few rare rows "
            "can hide even a useful feature.",
        )
    caveat = "A feature can seem unimportant because another one repeats it."
    return join_sentences(finding.format(**slots), caveat if len(names) > 1 else "")


def _describe_missing_permutation(split: Split) -> str:
    if not split.n_test:
        return "Permutation importance needs test rows: switch off “Train on all rows” to see it."
    if find_rare_class(split) is None:
        return "Permutation importance needs more test rows."
    return "Permutation importance needs more test rows of the rare class."
