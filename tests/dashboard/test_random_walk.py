"""Random input on every lesson, view and data set, extremes and odd values included."""

import os
import random
import re
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver

from dashboard.pages import list_lessons

pytestmark = pytest.mark.usefixtures("few_splits")

WALK_COUNT = int(os.environ.get("WALKS", "1"))
# Large ensembles are slow and no different in kind.
MAX_VALUES = {"n_estimators": 3, "n_splits": 3, "cv": 3, "n_samples": 200}
ODD_TEXTS = ["", " ", "0", "1", "-1", "2.5", "1e400", "nan", "²", ",", "1,1", "1,2,3", "\t", "x"]
ODD_NUMBERS = [0, 1, -1, 0.4, 3, 20, 700, -1e6, 1e299]
# Any other refusal is a fault of ours that is reported as the visitor's.
EXPECTED_ERRORS = "|".join(
    [
        *("[Nn]obody (is voting|votes)", "needs test rows", "outlier is a test row"),
        *("at least one feature", "x is constant", "R² is undefined", "only one class"),
        *("has only one row", "needs a feature that varies", "which this page cannot show"),
        "no better than guessing",
    ]
)


@pytest.fixture(autouse=True)
def short_boosting_curves(monkeypatch):
    """They are cross-validated, and run on beyond `n_estimators`."""
    monkeypatch.setattr("dashboard.lessons.boosting.experiment.CURVE_SIZES", (20,))


def create_awkward_table(rng, class_count):
    """Blanks, categories, a rare class, a constant, and numbers that float32 cannot hold."""
    row_count = rng.choice([12, 60])
    generator = np.random.default_rng(rng.randrange(1000))
    size = generator.normal(size=row_count)
    labels = np.r_[["rare"] * 2, generator.choice(["a", "b"], row_count - 6), ["a", "b"] * 2]
    labels = np.where(labels == "rare", "a", labels) if class_count == 2 else labels
    table = {
        "size": np.where(generator.random(row_count) < 0.15, np.nan, size),
        "stamp": 1_700_000_000 + generator.integers(0, 3, row_count),
        "kind": generator.choice(["x", "y", "z", ""], row_count),
        "same": 1,
        "target": labels if class_count else size * 1e-5 + generator.normal(size=row_count) * 1e-6,
    }
    columns = rng.choice([list(table), ["size", "target"], ["kind", "target"]])
    return pd.DataFrame(table)[columns].to_csv(index=False).encode()


def open_lesson(name):
    driver = PageDriver("/bagging?view=draw")
    driver.app.session_state["more"] = True
    return driver.open(f"/{name}?{urlencode(MAX_VALUES)}")


def change_random_control(rng, driver):
    app = driver.app
    sliders = {k: data for k, data in driver.component_data.items() if isinstance(data, dict)}
    lists = [w for w in (*app.selectbox, *app.segmented_control) if w.key not in ("view", "data")]
    variants = [widget for widget in app.pills if widget.key.startswith("view_")]
    lists += variants
    multiples = [widget for widget in (*app.multiselect, *app.pills) if widget not in variants]
    kind = rng.choice(["slider", "slider", "list", "list", "toggle", "multiple", "gesture"])
    if kind == "slider" and sliders:
        key, slider = rng.choice(list(sliders.items()))
        low, high = slider["minimum"], min(slider["maximum"], MAX_VALUES.get(key, np.inf))
        between = rng.uniform(low, high)
        driver.send_event(key, value=rng.choice([low, high, between, between]))
    elif kind == "list" and lists:
        widget = rng.choice(lists)
        driver.run(widget.set_value(rng.choice(widget.options)))
    elif kind == "toggle" and app.toggle:
        widget = rng.choice(list(app.toggle))
        driver.run(widget.set_value(not widget.value))
    elif kind == "multiple" and multiples:
        widget = rng.choice(multiples)
        count = rng.randint(0, min(4, len(widget.options)))
        driver.run(widget.set_value(rng.sample(widget.options, count)))
    elif gestures := list_gestures(driver):
        name, handle = rng.choice(gestures)
        driver.send_gesture(name, rng.uniform(-3, 9), rng.uniform(-3, 9), handle=handle)


def list_gestures(driver):
    charts = driver.content.charts
    handles = [handle for chart in charts for handle in chart.handles[:2]]
    gestures = [(handle.get("drag") or handle["click"], handle["id"]) for handle in handles]
    return gestures + [(chart.click, 0) for chart in charts if chart.click]


def select_view(driver, title):
    if title:
        driver.run(driver.app.segmented_control(key="view").set_value(title))


def list_view_titles(driver):
    return next((w.options for w in driver.app.segmented_control if w.key == "view"), [""])


@pytest.mark.parametrize("walk", range(WALK_COUNT))
@pytest.mark.parametrize("name", list_lessons())
def test_any_settings_give_reproducible_result_or_expected_error(name, walk):
    rng, driver = random.Random(f"{name} {walk}"), open_lesson(name)
    class_counts = {"regression": [0], "majority": [2]}.get(name, [0, 2, 3])
    driver.upload_table("awkward.csv", create_awkward_table(rng, rng.choice(class_counts)))
    result_count = 0
    for title in list_view_titles(driver.open(f"/{name}?{urlencode(MAX_VALUES)}")):
        for uses_upload in (True, False, False):
            select_view(driver.open(f"/{name}?{urlencode(MAX_VALUES)}"), title)
            for menu in [widget for widget in driver.app.selectbox if widget.key == "data"]:
                driver.run(
                    menu.select_index(0 if uses_upload else rng.randrange(len(menu.options)))
                )
            for _ in range(4):
                change_random_control(rng, driver)
            print(link := f"/{name}?{urlencode(driver.page.state.link)}")
            if driver.page.error:
                assert re.search(EXPECTED_ERRORS, driver.page.error)
                continue
            result_count += 1
            driver.assert_valid_content()
            driver.assert_script_matches_cards()
            cards = driver.cards
            assert driver.open("/bagging?view=draw").open(link).cards == cards
            assert not driver.page.settings.rejected
    assert result_count >= len(list_view_titles(driver))


@pytest.mark.parametrize("walk", range(WALK_COUNT))
@pytest.mark.parametrize("name", list_lessons())
def test_odd_links_values_and_gestures_give_result_or_message(name, walk):
    rng, driver = random.Random(f"{name} {walk}"), open_lesson(name)
    for _ in range(20):
        select_view(driver, rng.choice(list_view_titles(driver)))
        names = sorted(driver.page.settings.identities.keys() - MAX_VALUES.keys())
        values = {each: rng.choice(ODD_TEXTS) for each in rng.sample(names, min(2, len(names)))}
        x, y = rng.choices(ODD_NUMBERS, k=2)
        print(driver.page.state.link, values, x, y)
        match rng.randrange(3), list_gestures(driver):
            case 0, [_, *_] as gestures:
                gesture, handle = rng.choice(gestures)
                driver.send_gesture(gesture, x, y, handle=handle)
            case 1, _:
                driver.open(f"/{name}?{urlencode(driver.page.state.link | values)}")
            case _:
                driver.update(**values)
        assert driver.content.cards or driver.page.error
