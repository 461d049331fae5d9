"""The selector of a lesson's views, which is its query parameter `view`."""

from collections.abc import Mapping
from dataclasses import dataclass

from dashboard.ui.controls import bind_widget, get_container
from dashboard.ui.state import get_page

VARIANTS_PER_LINE = 3


@dataclass(frozen=True)
class ViewGroup:
    """One view with a choice of pictures. `variants` maps values of `view` to their labels."""

    title: str
    label: str
    variants: Mapping[str, str]


def select_view(
    views: Mapping[str, str | ViewGroup], aliases: Mapping[str, str] = frozendict()
) -> str:
    """`views` maps each key to a title, and the first is the default.

    `aliases` maps a key of earlier releases' links to the view that replaced it.
    """
    page = get_page()
    titles = {key: view if isinstance(view, str) else view.title for key, view in views.items()}
    groups = {key: view for key, view in views.items() if isinstance(view, ViewGroup)}
    parents = {key: key for key in views}
    parents |= {variant: key for key, group in groups.items() for variant in group.variants}
    known = {key: key for key in parents} | dict(aliases)
    selected = page.settings.read("view", next(iter(views)), lambda text: known[text.lower()])
    parent = parents[selected]
    page.content.view_title = titles[parent]
    if page.display.controls is None or "view" in page.display.controls:
        page.layout.header.segmented_control(
            "View",
            list(titles),
            format_func=titles.__getitem__,
            required=True,
            label_visibility="collapsed",
            size="small",
            wrap=False,
            **bind_widget("view", parent, default=parent),
        )
    if (group := groups.get(parent)) and (container := get_container("view", "main")):
        is_wrapped = len(group.variants) > VARIANTS_PER_LINE
        render_variants = container.pills if is_wrapped else container.segmented_control
        render_variants(
            group.label,
            list(group.variants),
            format_func=group.variants.__getitem__,
            required=True,
            size="small",
            **bind_widget("view", selected, key=f"view_{parent}", default=selected),
        )
    return selected
