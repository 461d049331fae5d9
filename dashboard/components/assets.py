"""Serves the browser code and plotly.js through Streamlit, and mounts a component from it."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

STATIC_DIRECTORY = Path(__file__).with_name("static")
PLOTLY_DIRECTORY = Path(str(files("plotly"))) / "package_data"


@cache
def serve_directory(directory: str) -> str:
    """Returns its relative URL, which changes with the files: browsers cache them indefinitely."""
    stats = [path.stat() for path in sorted(Path(directory).iterdir())]
    digest = hashlib.sha256(repr([(s.st_size, s.st_mtime) for s in stats]).encode()).hexdigest()
    return f"component/{declare_component(digest[:10], path=directory).name}"


def mount_component(
    name: str, key: str, data: object, on_event: Callable[[dict[str, Any]], None], **options: Any
) -> None:
    """`on_event` gets each message that `sendEvent` in static/channel.js transmits."""

    def forward_event() -> None:
        # A page change clears the state, and an event that was sent meanwhile still calls back.
        if event := st.session_state.get(key, {}).get("event"):
            on_event(event)

    mount = _register_component(name, serve_directory(str(STATIC_DIRECTORY)))
    mount(key=key, data=data, on_event_change=forward_event, **options)


@cache
def _register_component(name: str, static_url: str) -> Callable[..., Any]:
    # Inline code would be sent again on every run, so this only imports the module.
    code = f"""
        const loaded = import(new URL("{static_url}/{name}.js", document.baseURI));
        export default async (component) => (await loaded).default(component);
    """
    return st.components.v2.component(f"fit_and_vote_{name}", js=code, isolate_styles=False)
