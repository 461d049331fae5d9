"""Points that were moved, added or removed by the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from core.data.preprocessing import MAX_ABS_VALUE

ADDED_ROW_NUMBER = 0
MAX_EDITS = 200  # for each feature; the link holds them all


class Edit(NamedTuple):
    action: Literal["move", "add", "remove"]
    row: int  # in the data set; added points are numbered on from its last row
    x: float = 0.0
    y: float = 0.0


@dataclass(frozen=True)
class Points:
    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray
    is_test: np.ndarray
    numbers: np.ndarray  # as the user's file counts its rows, or ADDED_ROW_NUMBER
    is_edited: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: np.ndarray) -> Points:
        return Points(*(values[selection] for values in vars(self).values()))


def apply_edits(points: Points, edits: Sequence[Edit]) -> Points:
    """Edits follow the split, so no row changes sides. An added point is a training row."""
    if not edits:
        return points
    added = np.array(get_added_rows(edits, len(points)), dtype=int)
    rows = np.r_[points.rows, added]
    x, y, is_test, is_edited = (
        np.pad(values, (0, len(added)))
        for values in (points.x, points.y, points.is_test, points.is_edited)
    )
    numbers = np.r_[points.numbers, np.full(len(added), ADDED_ROW_NUMBER)]
    index_by_row = np.empty_like(rows)
    index_by_row[rows] = np.arange(len(rows))
    is_kept = np.ones(len(rows), dtype=bool)
    for edit in edits:
        index = index_by_row[edit.row]
        if edit.action == "remove":
            is_kept[index] = False
        else:
            x[index], y[index], is_edited[index] = edit.x, edit.y, True
    return Points(rows, x, y, is_test, numbers, is_edited)[is_kept]


def get_added_rows(edits: Sequence[Edit], n_rows: int) -> range:
    """The numbers of the added points; `.stop` is the number of the next one."""
    return range(n_rows, n_rows + sum(edit.action == "add" for edit in edits))


def format_edits(edits: Sequence[Edit]) -> str:
    """The query parameter's text, such as "move_3_6.1_40,remove_7". It counts rows from 1."""
    return ",".join(map(_format_edit, edits))


def parse_edits(text: str, row_count: int) -> tuple[Edit, ...]:
    """Raises ValueError or KeyError for a malformed edit. Reads at most MAX_EDITS."""
    edits = []
    for part in islice(filter(None, text.split(",")), MAX_EDITS):
        action, number, *fields = part.split("_")
        row, coordinates = int(number) - 1, [float(field) for field in fields]
        is_valid_row = row == row_count if action == "add" else 0 <= row < row_count
        is_complete = len(coordinates) == {"move": 2, "add": 2, "remove": 0}[action]
        is_in_range = all(abs(value) <= MAX_ABS_VALUE for value in coordinates)
        if not (is_valid_row and is_complete and is_in_range):
            raise ValueError(f"{part!r} is not a valid edit of {row_count} rows")
        row_count += action == "add"
        edits.append(Edit(action, row, *coordinates))  # type: ignore[arg-type]
    return tuple(edits)


def _format_edit(edit: Edit) -> str:
    coordinates = () if edit.action == "remove" else (edit.x, edit.y)
    texts = (repr(float(value)).removesuffix(".0") for value in coordinates)
    return "_".join([edit.action, str(edit.row + 1), *texts])
