"""A slider that reports while it is dragged. `st.slider` reports only on release."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dashboard.components.assets import mount_component


@dataclass(frozen=True)
class Slider:
    label: str
    value: float
    minimum: float
    maximum: float
    step: float = 1
    note: str = ""
    stops: Sequence[float] = ()  # the values that the thumb rests on, if not at even steps
    can_play: bool = False


def live_slider(
    slider: Slider,
    key: str,
    receipt: Mapping[str, int],
    on_event: Callable[[dict[str, Any]], None],
) -> None:
    """`receipt` tells the browser which of its events have been applied."""
    distances = [abs(stop - slider.value) for stop in slider.stops]
    data = {
        **vars(slider),
        **receipt,
        "position": distances.index(min(distances)) if distances else slider.value,
        "box_label": f"{slider.label}, exact value",
        "play_label": "▶ Play",
        "stop_label": "■ Stop",
    }
    mount_component("live_slider", key, data, on_event)
