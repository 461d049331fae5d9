"""The controls of a fitted tree's views."""

import math
from collections.abc import Callable, Sequence

from dashboard.components.live_slider import Slider
from dashboard.lessons.tree.experiment import MAX_DEPTH, TreeConfig
from dashboard.ui.controls import (
    get_container,
    render_button_in,
    render_slider,
    select_number,
    select_option,
)
from dashboard.ui.model_controls import select_random_state
from dashboard.ui.settings import parse_finite
from dashboard.ui.state import get_page
from dashboard.ui.tree_controls import select_min_samples_leaf, select_node_path

PARAMETERS = (
    *("max_depth", "min_samples_leaf", "max_leaf_nodes", "ccp_alpha", "random_state"),
    *("all_rows", "bag", "panel", "node", "top"),
)
PANELS = {"regions": "Regions", "cuts": "Best cuts", "tree": "The tree"}
LEAF_LIMITS = {limit: str(limit or "No limit") for limit in (None, *range(2, 101))}
ALPHA_LABEL = "Cost of a leaf (ccp_alpha)"


def select_depth(default: int) -> int:
    note = "The most questions that a row is asked"
    return select_number("max_depth", "Depth", 1, MAX_DEPTH, default=default, note=note, play=True)


def select_config(max_depth: int | None, main: str = "") -> TreeConfig:
    """`main` names the one of these parameters that is a main control."""
    max_leaf_nodes = select_option(
        "max_leaf_nodes",
        "Most leaves",
        LEAF_LIMITS,
        default=None,
        section="main" if main == "max_leaf_nodes" else "more",
        scope=("view",),  # or it would limit another view from under More settings
    )
    min_samples_leaf = select_min_samples_leaf("main" if main == "min_samples_leaf" else "more")
    return TreeConfig(max_depth, min_samples_leaf, select_random_state(), 0, max_leaf_nodes)


def select_panel(*keys: str) -> str:
    options = {key: PANELS[key] for key in keys}
    return select_option(
        "panel", "Beside it", options, default=keys[0], buttons=True, scope=("view",)
    )


def select_paths() -> tuple[str, str]:
    """The selected node, and the diagram's first node."""
    scope = ("data", "view")
    return select_node_path("node", scope), select_node_path("top", scope)


def read_ccp_alpha(stops: Sequence[float]) -> tuple[float | None, Callable[[float], None]]:
    """None leaves the choice to cross-validation. `stops` run from the largest value down to 0.

    The slider shows that choice, so it is drawn later, by the function that is returned.
    """

    def parse_alpha(text: str) -> float | None:
        alpha = None if text == "none" else parse_finite(text)
        if alpha and alpha < 0:
            raise ValueError(f"ccp_alpha={text} is negative")
        return alpha

    page = get_page()
    requested = page.settings.read("ccp_alpha", None, parse_alpha, scope=("data",))
    container = get_container("ccp_alpha", "main")
    slot = container.container(gap="xxsmall") if container else None

    def render_alpha_slider(alpha: float) -> None:
        page.content.settings[ALPHA_LABEL] = str(alpha)
        if not slot:
            return
        note = "Chosen by cross-validation" if requested is None else ""
        step = float(f"1e{math.floor(math.log10(stops[-2])) - 1}")
        slider = Slider(ALPHA_LABEL, alpha, 0, max(alpha, stops[0]), step, note, stops[::-1])
        render_slider(slot, "ccp_alpha", slider, lambda value: {"ccp_alpha": value})
        if requested is not None:
            render_button_in(slot, "Let cross-validation choose", "validate", {"ccp_alpha": None})

    return requested, render_alpha_slider
