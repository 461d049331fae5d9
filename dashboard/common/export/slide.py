"""Lays out a view or one chart as SVG shapes and text, which slide programs can read.

Plots and legend icons are empty slots, which components/static/save_image.js fills.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import count
from typing import NamedTuple

import pandas as pd

from dashboard.common.cards import Card
from dashboard.common.content import Content
from dashboard.common.figures.chart import Chart, Spec, estimate_text_width, find_shared_legend
from dashboard.common.figures.palette import GRID, INK, MUTED, PANEL, PAPER
from dashboard.common.formatting import replace_control_characters, shorten_text

SLIDE_WIDTH, SLIDE_HEIGHT = 1280, 720
CHART_WIDTHS, CHART_HEIGHT = {"small": 560, "normal": 720, "wide": 1000}, 560
COLUMN_SPANS = {"small": 1, "normal": 2, "wide": 3}  # as in page.css
MARGIN, GAP, PADDING = 28, 12, 8
MIN_PLOT_HEIGHT, MIN_CHARTS_WIDTH = 130, 480
MAX_CELL_WIDTH, MAX_SETTING_LENGTH = 260, 120
LINE_SPACING, ICON_WIDTH = 1.25, 21
SCALE_FACTOR, MAX_SCALE_STEPS = 1.1, 20


class Font(NamedTuple):
    size: int
    weight: int = 400
    color: str = INK

    @property
    def line_height(self) -> float:
        return self.size * LINE_SPACING

    def measure_text(self, text: str) -> float:
        return estimate_text_width(text) * self.size / 15 * (1.05 if self.weight > 400 else 1)


TITLE, CONCLUSION, CARD_VALUE = Font(30, 700), Font(21), Font(30, 600)
CAPTION, BODY, TABLE_HEADER = Font(17, 600), Font(15), Font(15, 600)
NOTE, SETTINGS = Font(14, color=MUTED), Font(13, color=MUTED)


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def create_slide_svg(content: Content) -> str:
    """A 16:9 slide. Its coordinate system grows until everything fits."""
    for step in range(MAX_SCALE_STEPS):
        document = _SvgDocument(SLIDE_WIDTH, SLIDE_HEIGHT, SCALE_FACTOR**step)
        _draw_slide(document, content)
        if not document.has_overflow:
            break
    return document.serialize()


def create_chart_svg(chart: Chart, chart_index: int) -> str:
    """`chart_index` is the chart's position on the page."""
    width = CHART_WIDTHS[chart.size]
    document = _SvgDocument(width, CHART_HEIGHT)
    box = Box(GAP, GAP, width - 2 * GAP, CHART_HEIGHT - 2 * GAP)
    _draw_chart(document, box, chart, chart_index, chart.legend)
    return document.serialize()


def wrap_text(text: str, font: Font, width: float) -> list[str]:
    """Break at spaces, and within a word that is wider than `width`."""
    pieces: list[str] = []
    for word in re.findall(r"\S+ *", replace_control_characters(text)):
        pieces += [word] if font.measure_text(word.rstrip()) <= width else word
    rows = _pack_rows(map(font.measure_text, pieces), width)
    return ["".join(pieces[index] for index in row).rstrip() for row in rows]


def _pack_rows(widths: Iterable[float], max_width: float) -> list[list[int]]:
    """The indices of the items in each row."""
    rows: list[list[int]] = []
    row_width = 0.0
    for index, width in enumerate(widths):
        if not rows or row_width + width > max_width:
            rows.append([])
            row_width = 0
        rows[-1].append(index)
        row_width += width
    return rows


class _SvgDocument:
    def __init__(self, width: int, height: int, scale: float = 1) -> None:
        self._pixel_size = f'width="{width}" height="{height}"'
        self.width, self.height = width * scale, height * scale
        self.has_overflow = False
        self._elements: list[str] = []
        self.add_box("rect", Box(0, 0, self.width, self.height), fill=PAPER)

    def add_box(self, tag: str, box: Box, **attributes: object) -> None:
        self._add_element(tag, {name: round(n) for name, n in box._asdict().items()} | attributes)

    def add_lines(self, lines: Iterable[str], font: Font, x: float, y: float) -> float:
        """`y` is the top of the first line. Returns the bottom of the last."""
        style = {"font-size": font.size, "font-weight": font.weight, "fill": font.color}
        for line in lines:
            self._add_element(
                "text", {"x": round(x), "y": round(y + 0.95 * font.size), **style}, line
            )
            y += font.line_height
        return y

    def add_text(self, text: str, font: Font, x: float, y: float, width: float) -> float:
        return self.add_lines(wrap_text(text, font, width), font, x, y)

    def serialize(self) -> str:
        view_box = f'viewBox="0 0 {self.width:.2f} {self.height:.2f}"'
        body = "".join(self._elements)
        return f'<svg xmlns="http://www.w3.org/2000/svg" {self._pixel_size} {view_box}>{body}</svg>'

    def _add_element(self, tag: str, attributes: Mapping[str, object], text: str = "") -> None:
        pairs = " ".join(f'{name}="{escape(str(value))}"' for name, value in attributes.items())
        self._elements.append(f"<{tag} {pairs}>{escape(replace_control_characters(text))}</{tag}>")


def _draw_slide(document: _SvgDocument, content: Content) -> None:
    width = document.width - 2 * MARGIN
    view_font = CONCLUSION._replace(color=MUTED)
    view_width = view_font.measure_text(content.view_title)
    document.add_lines([content.view_title], view_font, MARGIN + width - view_width, MARGIN)
    top = document.add_text(
        content.title, TITLE, MARGIN, MARGIN - PADDING, width - view_width - GAP
    )
    top = document.add_text(content.conclusion, CONCLUSION, MARGIN, top + 2, width) + GAP
    top = _draw_cards(document, content.cards, top) + GAP
    bottom = _draw_settings(document, content.settings) - GAP

    tables = [_Table.create(title, table) for title, table in content.tables.items()]
    charts_width = width - sum(table.width + 2 * GAP for table in tables)
    document.has_overflow |= charts_width < (MIN_CHARTS_WIDTH if content.charts else 0)
    left = MARGIN + (charts_width + 2 * GAP if content.charts else 0)
    for table in tables:
        document.has_overflow |= table.draw(document, left, top) > bottom
        left += table.width + 2 * GAP
    if content.charts:
        _draw_charts(document, Box(MARGIN, top, charts_width, bottom - top), content.charts)


def _draw_cards(document: _SvgDocument, cards: Sequence[Card], top: float) -> float:
    """Returns the bottom of the row."""
    width = (document.width - 2 * MARGIN + GAP) / max(1, len(cards)) - GAP
    fonts = BODY, CARD_VALUE, NOTE
    paragraphs = [
        [
            (wrap_text(text, font, width - 2 * GAP), font)
            for text, font in zip((card.label, card.value, card.line), fonts, strict=True)
        ]
        for card in cards
    ]
    heights = [sum(len(lines) * font.line_height for lines, font in each) for each in paragraphs]
    height = max(heights) + 2 * PADDING if cards else 0
    for index, each in enumerate(paragraphs):
        x, y = MARGIN + index * (width + GAP), top + PADDING
        document.add_box("rect", Box(x, top, width, height), rx=PADDING, fill=PANEL)
        for lines, font in each:
            y = document.add_lines(lines, font, x + GAP, y)
    return top + height


def _draw_settings(document: _SvgDocument, settings: Mapping[str, str]) -> float:
    """Draws the footer, and returns its top."""
    width = document.width - 2 * MARGIN
    items = [
        shorten_text(f"{label}: {value}", MAX_SETTING_LENGTH)
        for label, value in settings.items()
        if value
    ]
    rows = _pack_rows((SETTINGS.measure_text(f"{item} · ") for item in items), width)
    top = document.height - GAP - len(rows) * SETTINGS.line_height
    document.add_lines(
        (" · ".join(items[index] for index in row) for row in rows), SETTINGS, MARGIN, top
    )
    return top


def _draw_charts(document: _SvgDocument, box: Box, charts: Sequence[Chart]) -> None:
    shared_legend = find_shared_legend(charts)
    height = _draw_legend(document, box, shared_legend) - box.y
    columns: list[list[int]] = []  # two consecutive small charts share a column
    for index, chart in enumerate(charts):
        if index and len(columns[-1]) == 1 and chart.size == charts[index - 1].size == "small":
            columns[-1].append(index)
        else:
            columns.append([index])
    spans = [COLUMN_SPANS[charts[column[0]].size] for column in columns]
    x = box.x
    for column, span in zip(columns, spans, strict=True):
        width = (box.width + GAP) * span / sum(spans) - GAP
        for row, index in enumerate(column):
            chart = charts[index]
            row_height = height / 2 if chart.size == "small" else height
            cell = Box(x, box.y + row * row_height, width, row_height)
            _draw_chart(document, cell, chart, index, () if shared_legend else chart.legend)
        x += width + GAP


def _draw_chart(
    document: _SvgDocument, box: Box, chart: Chart, index: int, legend: Sequence[Spec]
) -> None:
    font = TABLE_HEADER if chart.size == "small" else CAPTION
    top = document.add_text(chart.title, font, box.x, box.y, box.width)
    top = document.add_text(chart.note, NOTE, box.x, top, box.width)
    height = _draw_legend(document, box, legend) - top
    document.has_overflow |= height < MIN_PLOT_HEIGHT
    slot = Box(box.x, top, box.width, max(height, MIN_PLOT_HEIGHT))
    document.add_box("svg", slot, **{"data-plot": index})


def _draw_legend(document: _SvgDocument, box: Box, entries: Sequence[Spec]) -> float:
    """Draws centred rows at the bottom of `box`, and returns their top."""
    widths = [ICON_WIDTH + BODY.measure_text(entry["label"]) + GAP for entry in entries]
    rows = _pack_rows(widths, box.width)
    top = box.y + box.height - len(rows) * BODY.line_height
    for y, row in zip(count(top, BODY.line_height), rows, strict=False):
        x = box.x + max(0, box.width - sum(widths[index] for index in row)) / 2
        for index in row:
            marker = json.dumps(entries[index]["trace"]["marker"])
            document.add_box("svg", Box(x, y + 2, BODY.size, BODY.size), **{"data-marker": marker})
            document.add_lines([entries[index]["label"]], BODY, x + ICON_WIDTH, y)
            x += widths[index]
    return top


@dataclass(frozen=True)
class _Table:
    title: str
    rows: list[list[str]]  # the first is the header
    column_widths: list[float]

    @classmethod
    def create(cls, title: str, table: pd.DataFrame) -> _Table:
        rows = [[*map(str, row)] for row in (table.columns, *table.to_numpy())]
        widths = [max(map(TABLE_HEADER.measure_text, cells)) for cells in zip(*rows, strict=True)]
        widths[0] += max(0, CAPTION.measure_text(title) - sum(widths) - GAP * (len(widths) - 1))
        return cls(title, rows, [min(width + 1, MAX_CELL_WIDTH) + GAP for width in widths])

    @property
    def width(self) -> float:
        return sum(self.column_widths)

    def draw(self, document: _SvgDocument, left: float, top: float) -> float:
        """Returns the table's bottom."""
        y = document.add_text(self.title, CAPTION, left, top, self.width)
        for index, row in enumerate(self.rows):
            font, x, bottom = BODY if index else TABLE_HEADER, left, y + BODY.line_height
            for text, width in zip(row, self.column_widths, strict=True):
                bottom = max(bottom, document.add_text(text, font, x, y + 4, width - GAP))
                x += width
            y = bottom + 4
            document.add_box("rect", Box(left, y, self.width, 1), fill=GRID)
        return y
