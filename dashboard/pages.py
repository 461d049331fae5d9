"""The dashboard's pages, in the order of the navigation. One line here adds one."""

from collections.abc import Callable
from importlib import import_module

# By URL path: the title, and a module with a function `render_page()`.
PAGES = {
    "course": ("Course: start here", "dashboard.course.page"),
    "regression": ("Regression", "dashboard.lessons.regression.page"),
    "tree": ("Tree", "dashboard.lessons.tree.page"),
    "validation": ("Validation", "dashboard.lessons.validation.page"),
    "majority": ("Majority", "dashboard.lessons.majority.page"),
    "voting": ("Voting", "dashboard.lessons.voting.page"),
    "bagging": ("Bagging", "dashboard.lessons.bagging.page"),
    "forest": ("Forest", "dashboard.lessons.forest.page"),
    "boosting": ("Boosting", "dashboard.lessons.boosting.page"),
    "compare": ("Compare", "dashboard.lessons.compare.page"),
    "poll": ("Poll", "dashboard.poll.page"),
    "data": ("Your data", "dashboard.upload.page"),
}
HOME_PAGE = "regression"


def list_lessons() -> list[str]:
    return [name for name, (_, module) in PAGES.items() if module.startswith("dashboard.lessons.")]


def list_lessons_for_table(n_classes: int) -> dict[str, dict[str, str]]:
    """The lessons that can show a table, each with the settings that a link to it needs."""
    lessons: dict[str, dict[str, str]] = {name: {} for name in list_lessons()}
    if n_classes:
        del lessons["regression"]
    if n_classes == 2:
        return lessons | {"majority": {"view": "real"}}
    return {name: settings for name, settings in lessons.items() if name != "majority"}


def get_url_path(name: str) -> str:
    """The page's canonical path, relative to the server's base path."""
    return "" if name == HOME_PAGE else name


def load_page(name: str) -> Callable[[], None]:
    """Imported on first use, so that an embedded lesson does not load the others."""
    return import_module(PAGES[name][1]).render_page
