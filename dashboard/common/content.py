"""The record of a view's output, from which its files and its slide are created."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from dashboard.common.cards import Card
from dashboard.common.figures.chart import Chart


@dataclass
class Content:
    """What a lesson has drawn, for its downloads."""

    title: str = ""
    view_title: str = ""
    conclusion: str = ""
    cards: Sequence[Card] = ()
    charts: Sequence[Chart] = ()
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by title
    settings: dict[str, str] = field(default_factory=dict)  # each control's value, by its label
    write_script: Callable[[], str] | None = None
    create_predictions: Callable[[], pd.DataFrame] | None = None
