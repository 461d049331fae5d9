import gc
import weakref
from unittest import mock

import pytest
from page_driver import PageDriver

from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.runtime.workload import OUT_OF_MEMORY


def test_control_writes_link_and_reset_clears_it():
    driver = PageDriver("/bagging?n_estimators=3")
    driver.run(driver.app.selectbox(key="data").set_value("iris"))
    assert driver.query == {"data": "iris", "n_estimators": "3"}
    assert driver.click("reset").query == {}
    assert driver.app.selectbox(key="data").value == "moons"


def test_drag_writes_link_only_on_release():
    driver = PageDriver("/bagging?n_estimators=3")
    driver.send_event("n_estimators", value=5, is_live=True)
    assert driver.content.charts[0].title == "Bagging, 5 members"
    assert driver.query == {"n_estimators": "3"}
    assert driver.send_event("n_estimators", value=6).query == {"n_estimators": "6"}


def test_history_navigation_restores_settings_and_widgets():
    driver = PageDriver("/bagging?n_estimators=3")
    expected = driver.cards
    driver.update(data="iris", bootstrap=False)
    assert driver.open("/bagging?n_estimators=3").cards == expected
    assert driver.app.selectbox(key="data").value == "moons"


def test_input_with_outdated_query_is_not_history_navigation():
    driver = PageDriver("/bagging?n_estimators=3").update(data="iris")
    driver.app.query_params = {"n_estimators": "3"}
    assert driver.update(n_estimators=4).query == {"data": "iris", "n_estimators": "4"}


def test_scoped_value_returns_with_its_scope():
    driver = PageDriver("/bagging?n_estimators=3&max_samples=7")
    assert driver.update(data="iris").query == {"data": "iris", "n_estimators": "3"}
    assert driver.update(data="moons").query == {"max_samples": "7", "n_estimators": "3"}


def test_typed_value_goes_to_nearest_valid_value():
    assert (
        PageDriver("/bagging?n_estimators=3").update(max_samples=9e9).query["max_samples"] == "375"
    )


@pytest.mark.parametrize(
    "bad", ["max_samples=100000", "max_samples=x", "noise=nan", "data=nope", "probe=1", "what=1"]
)
def test_bad_parameter_falls_back_with_notice(bad):
    driver = PageDriver(f"/bagging?n_estimators=5&{bad}")
    assert f"“{bad.split('=')[0]}” cannot be used" in driver.app.info[0].value
    assert driver.page.state.link == {"n_estimators": "5"}
    assert not driver.update(n_estimators=4).app.info


def test_input_error_is_shown_and_keeps_settings():
    driver = PageDriver("/bagging?view=errors&n_estimators=5").update(all_rows=True)
    assert "needs test rows" in driver.app.warning[0].value
    assert driver.query == {"view": "errors", "all_rows": "true", "n_estimators": "5"}


def test_memory_error_does_not_outlive_its_run():
    link = "/bagging?n_estimators=5&random_state=314159"
    with mock.patch.object(IncrementalEnsemble, "_step", side_effect=MemoryError):
        assert PageDriver(link).page.error == OUT_OF_MEMORY
    PageDriver(link).assert_valid_content()


def test_present_is_in_link_and_hides_hint_only():
    driver = PageDriver("/bagging?n_estimators=3")
    expected = driver.content.conclusion, driver.cards
    assert driver.app.caption
    driver.click("present")
    assert driver.query == {"n_estimators": "3", "present": "true"}
    assert (driver.content.conclusion, driver.cards) == expected
    assert not driver.app.caption


@pytest.mark.parametrize("link", ["/bagging?n_estimators=3", "/voting?view=errors", "/"])
def test_next_run_frees_previous_results_without_garbage_collection(link):
    driver = PageDriver(link)
    content = weakref.ref(driver.content)
    gc.disable()
    try:
        driver.run()
        assert content() is None
    finally:
        gc.enable()
