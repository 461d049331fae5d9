"""A click or a drag on a chart, in the chart's own units."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

MIN_STEPS_PER_AXIS = 500


@dataclass(frozen=True)
class Gesture:
    x: float
    y: float
    handle: int = 0  # the id of the handle that was clicked or dragged
    is_continuation: bool = False  # an earlier move of the same drag has been applied
    hit_radius: tuple[float, float] = (0, 0)  # of a click, along x and y


type GestureHandler = Callable[[Gesture], Mapping[str, Any]]  # returns the changed settings


def count_axis_decimals(span: float) -> int:
    """Enough decimals for a position on an axis, and no more, since they go into the link."""
    return -math.floor(math.log10(span / MIN_STEPS_PER_AXIS))
