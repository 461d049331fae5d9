"""What a page says about the rows that are tested, if dates or groups matter."""

from core.data.dataset import Dataset
from core.data.reading.formatting import quote_text
from dashboard.common.formatting import join_sentences

STRATEGY_QUESTION = "What will be predicted?"
STRATEGY_LABELS = {"random": "More rows like these", "time": "Later dates", "group": "New groups"}
SUGGESTED_STRATEGY_LABELS = {
    "random": "More rows like these (suggested)",
    "time": "Later dates (suggested)",
    "group": "New groups (suggested)",
}
# By the strategy of the column, whose name fills the slot.
SEPARATED_SENTENCES = {
    "time": "Tested on the latest rows by {}.",
    "group": "Tested on new groups: no value of {} is in both training and test rows.",
}
SHUFFLED_SENTENCES = {
    "time": "The rows are shuffled, ignoring {}, so scores can be far too good for later dates.",
    "group": "The rows are shuffled, ignoring {}, so scores can be far too good for new groups.",
}
OOB_SENTENCES = {
    "time": "Out-of-bag scores ignore time, as shuffling does, so they can be too good.",
    "group": "Out-of-bag scores ignore groups, as shuffling does, so they can be too good.",
}

OOB_CHOICE_WARNINGS = {
    "time": (
        "Do not choose a setting out of bag (OOB) here: an OOB row lies between dates that the "
        "member has learnt from, so its score says little about later dates."
    ),
    "group": (
        "Do not choose a setting out of bag (OOB) here: a member has learnt from other rows of "
        "an OOB row's group, so its score says little about new groups."
    ),
}


def describe_test_rows(dataset: Dataset, has_test_rows: bool, shows_oob: bool) -> str:
    """Empty for a random split of rows that seem independent."""
    if not (column := dataset.split_column or dataset.suggested_split_column):
        return ""
    sentences = SEPARATED_SENTENCES if dataset.split_column else SHUFFLED_SENTENCES
    return join_sentences(
        sentences[column.strategy].format(quote_text(column.name)) if has_test_rows else "",
        OOB_SENTENCES[column.strategy] if shows_oob else "",
    )
