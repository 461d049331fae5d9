"""Each function draws one widget, keeps its query parameter, and returns a checked value.

`name` is the query parameter and the widget's key. `section` says where the widget stands:
"main", "more" (under More settings) or "hidden". A value is stored separately for each
combination of the settings named in `scope`, so `scope=("data",)` gives new data the default.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.live_slider import Slider, live_slider
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.settings import format_query_value, parse_finite
from dashboard.ui.state import create_event_handler, create_updater, get_page, get_receipt

type Section = Literal["main", "more", "hidden"]

MAX_SEED = 2**31 - 1


def select_number[Number: (int, float)](
    name: str,
    label: str,
    minimum: Number,
    maximum: Number,
    *,
    default: Number,
    step: float = 1,
    note: str | Callable[[Number], str] = "",
    stops: Sequence[float] = (),
    play: bool = False,
    section: Section = "main",
    scope: Sequence[str] = (),
) -> Number:
    """A live slider. The value is an int if `step` is one."""
    value = _read_number(name, minimum, maximum, default, isinstance(step, int), scope)
    get_page().content.settings[label] = format_query_value(value)
    if container := get_container(name, section):
        text = note(value) if callable(note) else note
        slider = Slider(label, value, minimum, maximum, step, text, stops, play)
        render_slider(container, name, slider, lambda new_value: {name: new_value})
    return value


def select_seed(name: str, label: str, default: int, section: Section = "more") -> int:
    value = _read_number(name, 0, MAX_SEED, default, is_integer=True, scope=())
    get_page().content.settings[label] = str(value)
    if container := get_container(name, section):
        container.number_input(label, 0, MAX_SEED, **bind_widget(name, value))
    return value


def get_next_seed(seed: int) -> int:
    return (seed + 1) % (MAX_SEED + 1)


def select_option[Option](
    name: str,
    label: str,
    options: Mapping[Option, str],
    *,
    default: Option,
    buttons: bool = False,
    help: str = "",
    section: Section = "main",
    scope: Sequence[str] = (),
) -> Option:
    """`options` maps each value to its label. A `default` not among them gives the first."""
    by_text = {format_query_value(option): option for option in options}
    value = get_page().settings.read(
        name,
        default if default in options else next(iter(options)),
        lambda text: by_text[text if text in by_text else text.lower()],
        scope=scope,
    )
    get_page().content.settings[label] = options[value]
    if container := get_container(name, section):
        labels = {text: options[option] for text, option in by_text.items()}
        render_options(container, name, label, labels, format_query_value(value), buttons, help)
    return value


def select_options[Option](
    name: str,
    label: str,
    options: Mapping[Option, str],
    *,
    default: tuple[Option, ...],
    buttons: bool = False,
    help: str = "",
    section: Section = "main",
    scope: Sequence[str] = (),
) -> tuple[Option, ...]:
    """Any number of `options`, in the order in which they were chosen."""
    by_text = {format_query_value(option): option for option in options}
    values = get_page().settings.read(
        name,
        default,
        lambda text: tuple(dict.fromkeys(by_text[part] for part in text.split(",") if part)),
        lambda text: tuple(by_text[part] for part in text.split(",") if part in by_text) or default,
        scope,
    )
    get_page().content.settings[label] = ", ".join(options[value] for value in values)
    if container := get_container(name, section):
        labels = _prepare_labels({text: options[o] for text, o in by_text.items()}, buttons)
        texts = [format_query_value(value) for value in values]
        arguments = {
            "format_func": labels.__getitem__,
            "help": escape_markdown(help) or None,
            **bind_widget(name, texts, default=texts),
        }
        if buttons:
            container.pills(label, list(labels), selection_mode="multi", size="small", **arguments)
        else:
            container.multiselect(label, list(labels), **arguments)
    return values


def select_flag(
    name: str, label: str, *, default: bool = False, help: str = "", section: Section = "main"
) -> bool:
    page = get_page()
    value = page.settings.read(name, default, lambda t: {"true": True, "false": False}[t.lower()])
    if value:
        page.content.settings[label] = "on"
    if container := get_container(name, section):
        container.toggle(label, help=escape_markdown(help) or None, **bind_widget(name, value))
    return value


def render_button(label: str, key: str, **changes: Any) -> None:
    """A button among the main controls that changes settings: `render_button(..., bag=2)`."""
    render_button_in(get_page().layout.controls, label, key, changes)


def render_button_in(
    container: DeltaGenerator, label: str, key: str, changes: dict[str, Any], disabled: bool = False
) -> None:
    """For a button that depends on a result, in a `container` reserved among the controls."""
    container.button(
        label,
        key=get_page().get_key(key),
        on_click=create_updater(),
        kwargs=changes,
        size="small",
        disabled=disabled,
    )


def is_offered(name: str) -> bool:
    """False if a course step fixes the setting `name`, so that no button may change it either."""
    controls = get_page().display.controls
    return controls is None or name in controls


def get_container(name: str, section: Section) -> DeltaGenerator | None:
    """Where the control for a setting is drawn, or None if it is not."""
    page = get_page()
    if section == "main" and page.main_names is not None and name not in page.main_names:
        section = "more"
    if section == "main":
        page.main_controls.append(name)
    if page.display.controls is not None:
        return page.layout.controls if name in page.display.controls else None
    if section == "more":
        return page.layout.get_more_settings()
    return page.layout.controls if section == "main" else None


def bind_widget(name: str, value: Any, key: str = "", **default: Any) -> dict[str, Any]:
    """Keyword arguments that make a native widget show `value`, and report changes to `name`.

    `default` gives `value` as the widget's own default, if its parameter is not called `value`.
    """
    key, update_settings = get_page().get_key(key or name), create_updater()
    arguments = {"key": key, "on_change": lambda: update_settings(**{name: st.session_state[key]})}
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
        return arguments
    # Streamlit sends a new value in one run only. The browser may mount the widget after that run,
    # and would then show its default, and report that as a change.
    return arguments | (default or {"value": value})


def render_slider(
    container: DeltaGenerator,
    key: str,
    slider: Slider,
    get_changes: Callable[[Any], Mapping[str, Any]],
) -> None:
    """For a slider that is not one setting. `get_changes` maps its new value to settings."""
    on_event = create_event_handler(lambda payload: get_changes(payload["value"]))
    with container:
        live_slider(slider, get_page().get_key(key), get_receipt(), on_event)


def render_options(
    container: DeltaGenerator,
    name: str,
    label: str,
    labels: Mapping[str, str],
    selected: str,
    buttons: bool,
    help: str = "",
) -> None:
    labels = _prepare_labels(labels, buttons)
    arguments: dict[str, Any] = {"format_func": labels.__getitem__}
    arguments["help"] = escape_markdown(help) or None
    if buttons:
        arguments |= bind_widget(name, selected, default=selected)
        container.segmented_control(label, list(labels), required=True, size="small", **arguments)
    else:
        arguments |= bind_widget(name, selected, index=list(labels).index(selected))
        # On a phone, a filter would open the keyboard over a short list.
        filter_mode: Literal["contains"] | None = "contains" if len(labels) > 25 else None
        container.selectbox(label, list(labels), filter_mode=filter_mode, **arguments)


def _prepare_labels(labels: Mapping[str, str], buttons: bool) -> dict[str, str]:
    """Buttons interpret Markdown, and lists do not."""
    return {text: escape_markdown(label) if buttons else label for text, label in labels.items()}


def _read_number(
    name: str, minimum: Any, maximum: Any, default: Any, is_integer: bool, scope: Sequence[str]
) -> Any:
    def parse_number(text: str) -> float:
        value = int(text) if is_integer else parse_finite(text)
        if not minimum <= value <= maximum:
            raise ValueError(f"{name}={text} is outside {minimum} to {maximum}")
        return value

    def clamp_number(number: str | float) -> float:
        value = min(maximum, max(minimum, parse_finite(str(number))))
        return round(value) if is_integer else float(value)

    return get_page().settings.read(name, clamp_number(default), parse_number, clamp_number, scope)
