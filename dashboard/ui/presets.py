"""One click to settings where a lesson's method helps, and one to settings where it does not."""

from collections.abc import Mapping
from typing import Any

from dashboard.ui.settings import format_query_value
from dashboard.ui.state import get_page, get_session


def render_presets(helps: Mapping[str, Any], does_not_help: Mapping[str, Any]) -> None:
    """Each mapping holds query parameters. All other settings return to their defaults.

    The buttons' keys are "helps" and "does_not_help".
    """
    page = get_page()
    state = page.state
    # A course step chooses the settings, and Present keeps only the main controls.
    if page.display.controls is not None or get_session().is_presenting:
        return

    def load_preset(preset: Mapping[str, Any]) -> None:
        get_session().record_input()
        state.reset({name: format_query_value(value) for name, value in preset.items()})

    row = page.layout.links.container(horizontal=True, gap="xxsmall", width="content")
    for key, label, preset in (
        ("helps", "Where it helps", helps),
        ("does_not_help", "Where it does not", does_not_help),
    ):
        row.button(label, key=page.get_key(key), on_click=load_preset, args=(preset,), size="small")
