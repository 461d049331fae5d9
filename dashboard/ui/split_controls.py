"""The controls that choose between a random, a time and a group split."""

from collections.abc import Iterable, Sequence

from core.data.dataset import SplitStrategy
from dashboard.common.split_summaries import (
    STRATEGY_LABELS,
    STRATEGY_QUESTION,
    SUGGESTED_STRATEGY_LABELS,
)
from dashboard.ui.controls import Section, select_option

HELP = (
    "The test rows should stand for what will be predicted: rows drawn at random, the latest "
    "rows, or all rows of some groups, such as patients."
)


def select_strategy(
    strategies: Iterable[str],
    default: SplitStrategy,
    section: Section,
    scope: Sequence[str],
    suggested: SplitStrategy | None = None,
) -> str:
    """`strategies` are those that the data allow, beside "random".

    `suggested` is the one that is labelled so, if that is not `default`.
    """
    options = {strategy: STRATEGY_LABELS[strategy] for strategy in ("random", *strategies)}
    options[suggested or default] = SUGGESTED_STRATEGY_LABELS[suggested or default]
    return select_option(
        "split",
        STRATEGY_QUESTION,
        options,
        default=default,
        help=HELP,
        section=section,
        scope=scope,
    )
