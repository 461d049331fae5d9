"""The controls that choose what a picture of a model shows."""

from collections.abc import Sequence

from core.data.split import Split
from dashboard.common.surface import SurfaceSettings
from dashboard.ui.controls import select_option
from dashboard.ui.settings import parse_finite
from dashboard.ui.state import get_page

SURFACE_PARAMETERS = ("x_axis", "y_axis", "probe")


def list_column_options(split: Split) -> dict[str, str]:
    return {column.key: column.name for column in split.columns}


def select_surface(
    split: Split, probe_scope: Sequence[str] = (), offers_plane: bool = False
) -> SurfaceSettings:
    """The picture's axes, and the point that was clicked in it.

    With `offers_plane`, a number target can be drawn over a second feature.
    """
    settings, options = get_page().settings, list_column_options(split)
    x_axis = _select_axis("x_axis", "Horizontal axis", options, split.ranked_column_keys[0])
    other_keys = [key for key in split.ranked_column_keys if key != x_axis]
    y_axis = ""
    if other_keys and split.n_classes:
        del options[x_axis]
        y_axis = _select_axis("y_axis", "Vertical axis", options, other_keys[0])
    elif other_keys and offers_plane:
        del options[x_axis]
        options = {"": split.dataset.target_name} | options
        y_axis = select_option("y_axis", "Vertical axis", options, default="", scope=("data",))
    scope = ("data", "x_axis", "y_axis", *probe_scope)
    probe: tuple[float, ...] = settings.read("probe", (), _parse_point, scope=scope)
    # Two of the 64 pixels show nothing, so their slice is drawn only on request.
    is_default = not settings.link.keys() & SURFACE_PARAMETERS
    shows_digits = settings.identities["data"] == "digits" and is_default
    return SurfaceSettings(
        x_axis, y_axis, probe, shows_digits, bool(y_axis) and not split.n_classes
    )


def _select_axis(name: str, label: str, options: dict[str, str], default: str) -> str:
    return select_option(name, label, options, default=default, section="more", scope=("data",))


def _parse_point(text: str) -> tuple[float, ...]:
    if not text:
        return ()
    x, y = map(parse_finite, text.split(","))
    return x, y
