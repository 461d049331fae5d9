"""The sentences and card lines for the evidence on a pair of models."""

import math
from dataclasses import replace

from scipy import stats

from dashboard.common.cards import Card
from dashboard.common.evidence import Comparison, Evidence
from dashboard.common.experiments.held_out_scores import FRESH_ROW_COUNT
from dashboard.common.experiments.metrics import ACCURACY, R2, get_leading_metric
from dashboard.common.figures.chart import Chart
from dashboard.common.figures.score_scatter import plot_test_set_gaps, plot_test_set_scores
from dashboard.common.formatting import (
    TIE_TOLERANCE,
    format_score,
    format_with_margin,
    join_sentences,
)

NARROW_GAP = 0.01
# A lead is steady if a fair coin would give so uneven a count of wins less often than this.
STEADY_P_VALUE = 0.01
INTERIM_SENTENCES = {
    "fresh": "{a} is being compared with {b} on {n:,} fresh rows…",
    "splits": "{a} is being compared with {b} on {n} splits of this table…",
    "test": "{a} is being compared with {b} on the {n:,} test rows…",
}
VERDICTS = {
    "win": "{a} beats {b}.",
    "narrow win": "{a} narrowly beats {b}.",
    "loss": "{a} loses to {b}.",
    "narrow loss": "{a} narrowly loses to {b}.",
    "steady lead": "{a} steadily beats {b} on this table; on new data that is less sure.",
    "steady lag": "{a} steadily loses to {b} on this table; on new data that is less sure.",
    "tie": "{a} ties with {b} on every split.",
    "level": "{a} is level with {b}.",
    "open": "{a} shows no clear difference from {b}.",
}
SCORE_SENTENCES = {
    "fresh": "{metric} on {n:,} fresh rows: {first} against {second}, a gap of {gap}.",
    "splits": "It wins {wins} of {n} splits and loses {losses}. {metric} gap: {gap}.",
    "test": "{metric} on the {n:,} test rows: {first} against {second}, a gap of {gap}.",
}
CARD_LINES = {"fresh": "On {n:,} fresh rows: {score}", "splits": "Mean of {n} splits: {score}"}
CARD_LINES_WITH_METRIC = {
    "fresh": "{metric} on {n:,} fresh rows: {score}",
    "splits": "{metric} over {n} splits: {score}",
}
SOURCE_EXPLANATIONS = {
    "fresh": (
        "Fresh rows are new rows from the same generator. They judge these fitted models; "
        "another Data seed gives other models."
    ),
    "splits": "Each split divides the table anew into training and test rows, and refits.",
}
GAP_LINES = {
    "fresh": "{metric} on {n:,} fresh rows",
    "splits": "{metric} over {n} splits",
    "test": "{metric} on all {n:,} test rows",
}
SCATTER_TITLES = {
    "fresh": "{n} fresh test sets of {rows:,} rows",
    "splits": "{n} splits of the table",
    "test": "The test rows, in {n} sets of {rows:,}",
}
MARGIN_EXPLANATION = "The number after ± is the margin: half of a 95% confidence interval."


def classify_result(evidence: Evidence, result: Comparison) -> str:
    """Return a key of VERDICTS. "level" means that even the margin leaves only a narrow gap."""
    gap = result.gap
    if result.is_significant:
        if abs(gap) < NARROW_GAP:
            return "narrow win" if gap > 0 else "narrow loss"
        return "win" if gap > 0 else "loss"
    wins, losses = result.win_count, result.loss_count
    if evidence.source == "splits" and len(result.test_set_gaps) and not wins + losses:
        return "tie"
    if abs(gap) + result.margin < NARROW_GAP:
        return "level"
    p_value = 2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5)
    if evidence.source == "splits" and p_value < STEADY_P_VALUE and (wins - losses) * gap > 0:
        return "steady lead" if gap > 0 else "steady lag"
    return "open"


def describe_evidence(evidence: Evidence | None) -> str:
    """The verdict and its figures, in about 120 characters. Empty without `evidence`."""
    if not evidence:
        return ""
    slots = _get_slots(evidence)
    if not (result := evidence.result):
        return INTERIM_SENTENCES[evidence.source].format(**slots)
    if math.isnan(result.gap):
        return "{a} cannot be ranked against {b}: {metric} is undefined here.".format(**slots)
    figures = SCORE_SENTENCES[evidence.source].format(
        **slots,
        first=format_score(result.model.value),
        second=format_score(result.baseline.value),
        gap=format_gap(result),
        wins=result.win_count,
        losses=result.loss_count,
    )
    return join_sentences(describe_verdict(evidence), figures)


def describe_verdict(evidence: Evidence) -> str:
    """Only the verdict, for a second pair in one conclusion. Empty while there is none."""
    if not (result := evidence.result) or math.isnan(result.gap):
        return ""
    return VERDICTS[classify_result(evidence, result)].format(**_get_slots(evidence))


def describe_misleading_test(evidence: Evidence | None, test_gap: float) -> str:
    """`test_gap` is the model's test accuracy or R² minus the baseline's. Only its sign counts."""
    if not (evidence and (result := evidence.result) and result.is_significant):
        return ""
    is_comparable = evidence.source != "test" and evidence.metric in (ACCURACY, R2)
    if not (is_comparable and test_gap * math.copysign(1, result.gap) < -TIE_TOLERANCE):
        return ""
    return f"The {evidence.split.n_test:,} test rows on the cards point the other way."


def format_gap(result: Comparison) -> str:
    return format_with_margin(result.rounded_gap, result.margin)


def add_evidence_line(card: Card, evidence: Evidence | None, is_baseline: bool = False) -> Card:
    """Put the model's score on fresh rows or splits under its card. The old line goes to help."""
    if not evidence or evidence.source == "test" or card.value == "undefined":
        return card
    score = "…"
    if result := evidence.result:
        score = format_score((result.baseline if is_baseline else result.model).value)
    metric = evidence.metric
    is_on_card = metric == get_leading_metric(evidence.split) and (
        metric.label.casefold() in card.label.casefold()
    )
    template = (CARD_LINES if is_on_card else CARD_LINES_WITH_METRIC)[evidence.source]
    details = [card.line, *card.details, SOURCE_EXPLANATIONS[evidence.source], MARGIN_EXPLANATION]
    line = template.format(**_get_slots(evidence), score=score)
    return replace(card, line=line, details=[*filter(None, details)])


def describe_scatter(evidence: Evidence, result: Comparison) -> str:
    gaps = result.test_set_gaps
    if not len(gaps):
        return join_sentences(describe_evidence(evidence), "One test set alone has no score.")
    low, high = format_score(gaps.min()), format_score(gaps.max())
    return join_sentences(
        describe_evidence(evidence), f"On one test set, the gap runs from {low} to {high}."
    )


def create_scatter_cards(evidence: Evidence, result: Comparison) -> list[Card]:
    """The script's evidence step prints the same labels."""
    name, count = evidence.pair.baseline_name, len(result.test_set_gaps)
    line = GAP_LINES[evidence.source].format(**_get_slots(evidence))
    gap_card = Card(f"Gap to {name}", format_gap(result), line, [MARGIN_EXPLANATION], result.gap)
    wins, losses = result.win_count, result.loss_count
    return [
        gap_card,
        Card(
            f"Wins against {name}", f"{wins} of {count}", "Test sets with a gap above 0", exact=wins
        ),
        Card(
            f"Losses against {name}",
            f"{losses} of {count}",
            f"Ties: {count - wins - losses}",
            exact=losses,
        ),
    ]


def plot_scatter(evidence: Evidence, result: Comparison) -> list[Chart]:
    pair, source, scores = evidence.pair, evidence.source, (result.model, result.baseline)
    row_count = result.model.test_set_size or evidence.split.n_test
    title = SCATTER_TITLES[source].format(n=len(result.model.test_set_scores), rows=row_count)
    x_title = "Split" if source == "splits" else "Test set"
    gaps = result.model.test_set_scores - result.baseline.test_set_scores
    names = pair.name, f"Baseline: {pair.baseline_name}"
    return [
        plot_test_set_scores(title, x_title, evidence.metric.label, names, scores),
        plot_test_set_gaps(x_title, f"{pair.name} minus {pair.baseline_name}.", gaps, result.gap),
    ]


def _get_slots(evidence: Evidence) -> dict[str, object]:
    result, pair = evidence.result, evidence.pair
    counts = {
        "fresh": FRESH_ROW_COUNT,
        "splits": len(result.test_set_gaps) if result else evidence.split_count,
        "test": evidence.split.n_test,
    }
    names = {"a": pair.name, "b": pair.baseline_name, "metric": evidence.metric.label}
    return {**names, "n": counts[evidence.source]}
