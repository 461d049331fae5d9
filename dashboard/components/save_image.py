"""Asks the browser to complete an SVG with the page's plots, and to save it."""

from uuid import uuid4

from dashboard.common.figures.palette import THEME_COLORS
from dashboard.components.assets import mount_component


def save_image(svg: str, file_name: str, key: str, charts_key: str) -> None:
    """Each call saves one file, as a PNG if `file_name` ends in .png.

    The plots come from the `interactive_chart` whose key is `charts_key`.
    """
    data = {
        "id": uuid4().hex,
        "svg": svg,
        "file_name": file_name,
        "charts_key": charts_key,
        "palette": dict(THEME_COLORS),
    }
    mount_component("save_image", key, data, lambda event: None)
