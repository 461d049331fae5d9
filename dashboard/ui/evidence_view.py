"""The view of how small test sets scatter, and the link to Compare.

A lesson adds SCATTER_VARIANT to its views, and calls `render_score_scatter` for that view.
"""

import math
from collections.abc import Callable
from functools import partial

import pandas as pd

from core.data.split import Split
from core.errors import InputError
from dashboard.common import evidence_summaries
from dashboard.common.evidence import Evidence, ModelPair, gather_evidence
from dashboard.ui.data_controls import DATA_PARAMETERS, require_test_rows
from dashboard.ui.export_menu import render_export_menu
from dashboard.ui.layout import is_full_layout
from dashboard.ui.navigation import render_page_link
from dashboard.ui.results import render_cards, render_charts, render_conclusion, render_hint
from dashboard.ui.state import get_page
from dashboard.ui.table_session import TABLE_PARAMETERS

SCATTER_VARIANT = frozendict(test_sets="Test sets")
LINKED_PARAMETERS = (*DATA_PARAMETERS, "file", *TABLE_PARAMETERS)


def render_score_scatter(
    split: Split,
    pair: ModelPair,
    write_script: Callable[[Evidence], str],
    create_predictions: Callable[[], pd.DataFrame] | None = None,
    remark: str = "",
) -> None:
    """`write_script` passes its argument to `add_evidence_step`. `remark` qualifies the result."""
    require_test_rows(split)
    evidence = gather_evidence(split, pair, wait=True)
    assert evidence
    assert evidence.result
    if math.isnan(evidence.result.gap):
        raise InputError(evidence_summaries.describe_evidence(evidence))

    render_conclusion(evidence_summaries.describe_scatter(evidence, evidence.result), remark)
    render_cards(evidence_summaries.create_scatter_cards(evidence, evidence.result))
    render_charts(*evidence_summaries.plot_scatter(evidence, evidence.result))
    render_hint("How far can one test set mislead?", evidence_summaries.MARGIN_EXPLANATION)
    render_export_menu(partial(write_script, evidence), create_predictions)


def render_compare_link() -> None:
    """Call it after `select_data`. The link keeps the data set, its settings and its split."""
    page = get_page()
    if not is_full_layout() or page.display.controls is not None:
        return
    settings = page.settings
    query = {name: text for name, text in settings.link.items() if name in LINKED_PARAMETERS}
    query.setdefault("data", settings.identities["data"])  # the default here may differ there
    with page.layout.links:
        render_page_link("Compare all methods →", "compare", **query)
