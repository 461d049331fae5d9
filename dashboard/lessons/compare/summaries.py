"""The compare lesson's cards, sentences and tables."""

import math
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from core.data.split import Split
from dashboard.common import evidence_summaries
from dashboard.common.cards import AUC_DEFINITION, COARSE_AUC_NOTE, Card, shorten_class_name
from dashboard.common.experiments.estimator_configs import AdaBoostConfig
from dashboard.common.experiments.held_out_scores import FRESH_ROW_COUNT
from dashboard.common.experiments.learners import LEARNERS, explain_abbreviations
from dashboard.common.experiments.metrics import (
    AUC,
    BALANCED_ACCURACY,
    Metric,
    find_rare_class,
)
from dashboard.common.formatting import (
    format_fixed,
    format_list,
    format_plural,
    format_score,
    join_sentences,
)
from dashboard.lessons.compare.gains import Gain, has_fresh_rows
from dashboard.lessons.compare.methods import (
    BOOSTING,
    FOREST,
    SINGLE_LEARNER,
    SUBSPACES,
    Method,
    get_boosting_config,
    get_method_size,
)
from dashboard.lessons.compare.ranking import Entry, Gap, Ranking

MAX_NAMES_IN_TIE = 2
MIN_DECIMALS, MAX_DECIMALS = 3, 9
PENDING = "…"
WINNING_VERDICTS = ("win", "narrow win", "steady lead")
UNTUNED_NOTE = "No method is tuned, and other settings can change the order."
METRIC_DEFINITIONS = {
    AUC: AUC_DEFINITION,
    BALANCED_ACCURACY: "Balanced accuracy is the mean, over the classes, of the share found.",
}


def describe_gain_count(split: Split, gains: Sequence[Gain], ensemble_count: int) -> str:
    if len(gains) < ensemble_count:
        return "Each ensemble is being compared with its base learner…"
    template = "Ensembles that beat their base learner on this table: {wins} of {count}."
    if has_fresh_rows(split):
        template = "Ensembles that beat their base learner on {n:,} fresh rows: {wins} of {count}."
    win_count = sum(gain.verdict in WINNING_VERDICTS for gain in gains)
    open_count = sum(gain.verdict == "open" for gain in gains)
    return join_sentences(
        template.format(wins=win_count, count=ensemble_count, n=FRESH_ROW_COUNT),
        f"Undecided: {open_count}." if open_count else "",
    )


def describe_ranking(split: Split, ranking: Ranking, gain_count: str) -> str:
    """`gain_count` is the result of `describe_gain_count`."""
    if ranking.pending_methods:
        done_count = len(ranking.entries)
        return f"Methods done: {done_count} of {done_count + len(ranking.pending_methods)}."
    if ranking.lacks_skill and split.n_classes:
        return "Even the best method scores no higher than always answering the commonest class."
    if ranking.lacks_skill:
        return "Even the best method scores no higher than always guessing the test rows' mean."
    remark = (
        _describe_rare_class(split, ranking)
        or _describe_few_leaves(split, ranking)
        or _describe_subspaces(split, ranking)
    )
    return join_sentences(gain_count, describe_winner(ranking), remark)


def describe_winner(ranking: Ranking) -> str:
    if ranking.n_splits < 2:
        return "One split cannot tell a win from luck."
    names = [entry.method.title for entry in ranking.leaders]
    if len(names) > MAX_NAMES_IN_TIE:
        return f"No clear winner: {len(names)} methods tie for the highest mean."
    if len(names) > 1:
        return f"No clear winner: {format_list(names)} tie for the highest mean."
    if not ranking.inseparable_entries:
        return f"{names[0]} is clearly the best of these untuned methods."
    return format_plural(
        "No clear winner: {leader} leads, but {n} other is too close to call.",
        "No clear winner: {leader} leads, but {n} others are too close to call.",
        len(ranking.inseparable_entries),
        leader=names[0],
    )


def describe_ranking_conditions(split: Split, ranking: Ranking) -> str:
    """What qualifies a comparison of the scores."""
    early_stop, skipped = "", ""
    boosting = ranking.entries.get(BOOSTING)
    if boosting and (count := boosting.min_member_count) < boosting.method.model.size:
        early_stop = f"{boosting.method.title} can stop early. Its fewest trees: {count}."
    if count := ranking.skipped_split_count:
        skipped = f"Splits left out, since {ranking.metric.label} is undefined on them: {count}."
    methods = [entry.method for entry in ranking.entries.values()]
    return join_sentences(describe_conditions(split, methods, ranking.metric), early_stop, skipped)


def describe_conditions(split: Split, methods: Sequence[Method], metric: Metric) -> str:
    row_count = min(get_method_size(split, method).row_count for method in methods)
    rows = (
        f"Rows per member: {row_count:,} where rows are drawn; all {split.n_train:,} elsewhere."
        if row_count < split.n_train
        else ""
    )
    return join_sentences(
        UNTUNED_NOTE,
        rows,
        COARSE_AUC_NOTE if metric == AUC else "",
        explain_abbreviations(key for method in methods for key in method.model.learners),
    )


def describe_method_settings(split: Split, methods: Mapping[str, Method]) -> list[str]:
    column_count = len(split.columns)
    forest, subspaces = (get_method_size(split, methods[key]) for key in (FOREST, SUBSPACES))
    vote = methods["soft voting" if split.n_classes else "voting"].model
    voters = format_list([LEARNERS[key].get_title(split) for key in vote.learners])
    return [
        f"Members of a vote or a stack: {voters}.",
        f"Members in each bagged ensemble or forest: {forest.member_count}.",
        "Bagging, pasting, patches and the forest draw rows. The others get all of them.",
        f"Features per member in subspaces and patches: {subspaces.feature_count} of "
        f"{column_count}.",
        f"Features per split in the forest and extra-trees: {forest.feature_count} of "
        f"{column_count}.",
        *(
            f"{method.title} has trees of depth {config.max_depth}, and a learning rate of "
            f"{config.learning_rate:g}. Stages: {method.model.size}."
            for method in methods.values()
            if (config := get_boosting_config(method))
        ),
    ]


def create_ranking_cards(split: Split, ranking: Ranking) -> list[Card]:
    names = [entry.method.title for entry in ranking.leaders]
    line, details = f"{ranking.metric.label} of {names[0]}", []
    if len(names) > 1:
        line, details = f"A tie of {len(names)} methods", [f"Tied: {format_list(names)}."]
    return [
        _create_mean_card("Highest mean", ranking.leader, line, *details),
        _create_lead_card(split, ranking),
        _create_found_rows_card(split, ranking) or _create_single_learner_card(split, ranking),
    ]


def create_ranking_table(split: Split, ranking: Ranking) -> pd.DataFrame:
    """Four columns fit a phone, so the rare rows found replace the fit time."""
    has_rare_class, records = find_rare_class(split) is not None, []
    for entry in ranking.entries.values():
        gap, milliseconds = ranking.compute_gap(ranking.leader, entry), 1000 * entry.fit_seconds
        gap_text, verdict = format_gap_with_margin(gap), "Too close"
        if entry in ranking.leaders:
            gap_text, verdict = "", "Tie" if len(ranking.leaders) > 1 else "Leads"
        elif gap.is_significant:
            verdict = "Behind"
        fit_time = f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.1f}"
        last_cell = _format_found_rows(entry) if has_rare_class else fit_time
        records.append([entry.method.title, gap_text, verdict, last_cell])
    records += [[method.title, PENDING, "", ""] for method in ranking.pending_methods]
    last_column = "Rare found" if has_rare_class else "Fit (ms)"
    return pd.DataFrame(records, columns=["Method", "Gap ± margin", "Verdict", last_column])


def create_gain_table(
    methods: Mapping[str, Method], gains: Sequence[Gain], keys: Iterable[str]
) -> pd.DataFrame:
    """Those of the ensembles `keys` that are not in `gains` are shown as pending."""
    records = [
        [
            evidence_summaries.describe_verdict(gain.evidence),
            f"{gain.result.win_count} of {len(gain.result.test_set_gaps)}",
            evidence_summaries.format_gap(gain.result),
        ]
        for gain in gains
    ]
    finished = {gain.key for gain in gains}
    records += [[methods[key].title, "", PENDING] for key in keys if key not in finished]
    return pd.DataFrame(records, columns=["Verdict", "Wins", "Gap ± margin"])


def format_gain_table_title(split: Split) -> str:
    if has_fresh_rows(split):
        return f"Wins on fresh test sets of {split.n_test:,} rows"
    return "Wins on the same splits"


def describe_best_member(split: Split, methods: Mapping[str, Method], gains: Sequence[Gain]) -> str:
    """All votes and stacks have the same members."""
    for gain in gains:
        if len(methods[gain.key].base_keys) > 1:
            (learner,) = gain.evidence.pair.baseline.learners
            return f"Best member: {LEARNERS[learner].get_title(split)}."
    return ""


def format_gap_with_margin(gap: Gap) -> str:
    gap_text, margin_text = format_gap(gap)
    return gap_text if math.isnan(gap.margin) else f"{gap_text}\xa0±\xa0{margin_text}"


def format_gap(gap: Gap) -> tuple[str, str]:
    """The gap and its margin, with enough decimals to differ from 0 and from each other."""
    values = {0.0, abs(gap.mean)} if math.isnan(gap.margin) else {0.0, abs(gap.mean), gap.margin}
    decimals = MIN_DECIMALS
    while decimals < MAX_DECIMALS and len({round(v, decimals) for v in values}) < len(values):
        decimals += 1
    margin_text = "" if math.isnan(gap.margin) else format_fixed(gap.margin, decimals)
    return format_fixed(gap.mean, decimals), margin_text


def _format_found_rows(entry: Entry) -> str:
    return f"{entry.mean_found_rows:,.1f} of {entry.mean_rare_rows:,.1f}"


def _create_mean_card(label: str, entry: Entry, line: str, *details: str) -> Card:
    lines = [
        *details,
        f"{entry.metric.label} on the test rows; standard deviation {entry.standard_deviation:.3f}",
        METRIC_DEFINITIONS.get(entry.metric, ""),
    ]
    return Card(label, format_score(entry.mean), line, [*filter(None, lines)], entry.mean)


def _create_lead_card(split: Split, ranking: Ranking) -> Card:
    label, (leader, *others) = "Its lead over the second", ranking.entries.values()
    if not others:
        return Card(label, PENDING)
    gap = ranking.compute_gap(leader, others[0])
    gap_text, margin_text = format_gap(gap)
    line = f"Margin for luck: {margin_text}" if margin_text else "The margin for luck is unknown"
    details = [f"Second: {others[0].method.title}", f"Test rows in a split: {split.n_test:,}"]
    return Card(label, gap_text, line if gap.mean else "A tie", details, gap.mean)


def _create_single_learner_card(split: Split, ranking: Ranking) -> Card:
    single = ranking.entries[SINGLE_LEARNER]
    line = LEARNERS[single.method.model.learners[0]].get_title(split)
    if split.n_classes:
        line = f"{line}. Commonest class: {ranking.baseline_score:.3f}"
    return _create_mean_card("One learner", single, line)


def _create_found_rows_card(split: Split, ranking: Ranking) -> Card | None:
    if (index := find_rare_class(split)) is None:
        return None
    leader, name = ranking.leader, shorten_class_name(split, index)
    details = [
        "The mean over the splits. A method answers with the likeliest class, which a rare class "
        "seldom is. A lower threshold finds more of its rows: see Errors.",
        f"{ranking.metric.label} of always answering the commonest class: "
        f"{ranking.baseline_score:.3f}",
    ]
    line = f"“{name}” per split, by {leader.method.title} at threshold 0.5"
    return Card(
        "Rare rows found", _format_found_rows(leader), line, details, leader.mean_found_rows
    )


def _describe_rare_class(split: Split, ranking: Ranking) -> str:
    if (index := find_rare_class(split)) is None:
        return ""
    name = shorten_class_name(split, index)
    if ranking.metric == AUC:
        return f"“{name}” is rare, so the score is AUC."
    return f"“{name}” is rare: the commonest class alone scores {ranking.baseline_score:.3f}."


def _describe_few_leaves(split: Split, ranking: Ranking) -> str:
    boosting = ranking.entries.get(BOOSTING)
    if not (
        boosting and isinstance(config := get_boosting_config(boosting.method), AdaBoostConfig)
    ):
        return ""
    leaf_count = 2 ** (config.max_depth or math.inf)
    if (
        leaf_count < split.n_classes
        and ranking.compute_gap(ranking.leader, boosting).is_significant
    ):
        return f"AdaBoost's untuned trees have {leaf_count} leaves for {split.n_classes} classes."
    return ""


def _describe_subspaces(split: Split, ranking: Ranking) -> str:
    if not (subspaces := ranking.entries.get(SUBSPACES)):
        return ""
    gap = ranking.compute_gap(subspaces, ranking.entries[SINGLE_LEARNER])
    feature_counts = get_method_size(split, subspaces.method).feature_count, len(split.columns)
    if feature_counts == (1, 2) and gap.is_significant and gap.mean < 0:
        return "Subspaces lose to one learner: no member sees both features."
    return ""
