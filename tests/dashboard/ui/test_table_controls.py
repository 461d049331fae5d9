"""A visitor's table in a lesson: its link, its safeguards, its cost, and who can reach it."""

import csv
import gc
import io
import threading
import weakref

import numpy as np
import pandas as pd
import pytest
from exported_scripts import run_script
from page_driver import PageDriver
from table_cases import (
    COINS,
    NUMBERS,
    ODD_TEXTS,
    TRENDS,
    encode_table,
    expire_table,
    get_link,
    get_notice,
    get_table_session,
    open_with_table,
    set_choices,
)

from dashboard.common.experiments import budget
from dashboard.runtime import executors
from dashboard.runtime.cache import CACHE
from dashboard.ui import export_menu, table_controls, table_session

pytestmark = pytest.mark.usefixtures("few_splits")

ROWS = np.arange(40)
PETS = pd.DataFrame({"weight": np.sin(ROWS), "kind": np.where(ROWS % 7 > 3, "dog", "cat")})
FOREST = "/forest?data=upload&n_estimators=3"


def get_accuracy(driver):
    return driver.exact_values["Test accuracy"]


def get_texts(driver):
    return " ".join(text.value for text in driver.app.text)


def list_results(driver):
    return [entry.value for entry in driver.page.workload.lease.entries if entry.upload]


def use_browser(monkeypatch, browser_id):
    monkeypatch.setattr(table_session, "get_browser_id", lambda: browser_id)


@pytest.mark.parametrize(
    ("table", "kind", "message"),
    [(TRENDS, "leak", "“change”"), (pd.concat([COINS] * 4), "repeats", "each counts once")],
)
def test_safeguard_is_visible_in_present_and_reversible(table, kind, message):
    driver = open_with_table(table).open("/forest?data=upload&n_estimators=15").click("present")
    accuracy, query = get_accuracy(driver), driver.query
    assert accuracy < 0.75
    assert message in get_texts(driver)
    assert get_accuracy(driver.click(f"disable_{kind}")) > 0.9
    other = PageDriver(get_link(driver)).upload_table("copy.csv", encode_table(table))
    assert get_accuracy(other) == get_accuracy(driver)
    assert (get_accuracy(driver.click(f"enable_{kind}")), driver.query) == (accuracy, query)


def test_lesson_opens_on_table_unless_data_was_chosen():
    driver = open_with_table(NUMBERS)
    assert driver.open("/regression").query["data"] == "upload"
    assert driver.open("/majority").query == {}
    driver.open("/regression").update(data="boston")
    assert driver.open("/data").open("/regression").query == {}
    assert driver.open("/tree?max_depth=2").open("/data").open("/tree").query == {"max_depth": "2"}


def test_reset_keeps_table_and_its_choices():
    driver = set_choices(open_with_table(NUMBERS), target=1).open(FOREST).click("reset")
    assert driver.query.keys() == {"data", "file", "target"}


def test_lesson_names_target_that_it_cannot_show():
    driver = open_with_table(NUMBERS).open("/majority?view=real&data=upload")
    assert "predicts a number, which this page cannot show" in driver.page.error


def test_link_for_missing_file_keeps_all_settings():
    driver = PageDriver("/bagging?data=upload&file=12345678&target=2&n_estimators=7")
    query = driver.query
    assert "Upload the file" in driver.page.error
    assert driver.update().query == query
    assert not driver.app.info


def test_other_file_than_in_link_resets_settings():
    link = get_link(set_choices(open_with_table(COINS), target=1).open(FOREST).update())
    other = PageDriver(link).upload_table("trends.csv", encode_table(TRENDS))
    assert "not the file that the link was made with" in get_notice(other)
    assert other.query.keys() == {"data", "file"}


def test_decimal_mark_keeps_settings_scoped_to_data_and_target_does_not():
    driver = open_with_table(NUMBERS).open("/regression").update(edits="remove_3")
    query = driver.query
    set_choices(driver.open("/data"), decimal="point")
    assert driver.open("/regression").query == query | {"decimal": "point"}
    assert "edits" in query
    assert "edits" not in set_choices(driver, target=1).query


def test_edits_do_not_move_to_other_rows_when_missing_code_drops_rows():
    driver = open_with_table(NUMBERS).open("/regression").update(edits="remove_3")
    assert "edits" not in set_choices(driver, missing="5.75").query
    assert set_choices(driver, missing="").query["edits"] == "remove_3"


def test_edits_in_link_apply_only_to_its_file():
    other_table = NUMBERS.replace(".25", ".75")
    owner = open_with_table(NUMBERS).open("/regression").update(edits="remove_3")
    link = get_link(owner)
    assert "edits" not in PageDriver(link).update(data="boston").query
    assert "edits" not in open_with_table(other_table).open(link).click("keep_table").query
    driver = open_with_table(other_table).open(link).upload_table("table.csv", NUMBERS)
    assert driver.query == owner.query
    assert "edits" not in driver.upload_table("other.csv", other_table).open(link).update().query


def test_trees_separate_neighbouring_timestamps():
    table = pd.DataFrame({"at": 1_700_000_000 + ROWS % 2, "kind": np.where(ROWS % 2, "a", "b")})
    driver = open_with_table(table).open(FOREST)
    assert get_accuracy(driver) == 1
    driver.assert_script_matches_cards()


def test_odd_text_is_literal_in_script_and_csv():
    texts = [*ODD_TEXTS, "'''\\", "@x"]
    table = pd.DataFrame({name: np.sin(ROWS * n) for n, name in enumerate(texts, 1)})
    driver = open_with_table(table.assign(label=texts * 5)).open("/voting?data=upload")
    printed = run_script(
        driver.download("Script").decode()
        + "print('Names:', list(json.loads(TABLE)))\nprint('Labels:', list(y[:8]))"
    )
    assert (printed["Names"], printed["Labels"]) == (str([*texts, "label"]), str(texts))
    rows = csv.DictReader(io.StringIO(driver.download("Predictions CSV").decode("utf-8-sig")))
    assert {row["actual"] for row in rows} == {f"'{t}" if t[0] in "=@" else t for t in texts}


def test_large_table_limits_members_and_has_no_svm():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(0, 9, 100_000), "label": rng.integers(0, 2, 100_000)})
    driver = open_with_table(table).open("/bagging?data=upload&n_estimators=500&estimator=svm")
    slider = driver.component_data["n_estimators"]
    assert (slider["maximum"], slider["value"]) == (37, 12)
    assert "on this table" in slider["note"]
    assert set(driver.page.settings.rejected) == {"n_estimators", "estimator"}
    assert "of 25,000" in " ".join(driver.content.cards[0].help_lines)
    assert "No SVM: it is too slow" in driver.update(view="errors").app.selectbox("estimator").help


@pytest.mark.parametrize("link", ["bagging?view=sample_size", "forest?view=diversity", "compare?"])
def test_view_of_many_ensembles_refuses_huge_trees_before_fitting(link, monkeypatch):
    monkeypatch.setattr(budget, "MAX_REFITTED_TREE_BYTES", 30 * budget.estimate_node_bytes(2))
    driver = open_with_table(PETS).open(f"/{link}&data=upload")
    assert "beyond 30 rows" in driver.page.error
    assert not any(getattr(result, "done", 0) for result in list_results(driver))


def test_compare_refuses_table_too_large_to_split_again(monkeypatch):
    monkeypatch.setattr(budget, "MAX_RESPLIT_CELLS", 39)
    assert "40 cells would not fit" in open_with_table(PETS).open("/compare?data=upload").page.error


def test_equal_files_share_no_results_between_browsers():
    first, second = (open_with_table(PETS).open(FOREST).update() for _ in range(2))
    first_ids = {id(result) for result in list_results(first) if not isinstance(result, int)}
    assert first_ids
    assert first_ids.isdisjoint(map(id, list_results(second)))
    assert "Upload the file" in PageDriver(get_link(first)).page.error


def test_only_same_browser_reaches_table(monkeypatch):
    use_browser(monkeypatch, "owner")
    first = set_choices(open_with_table(NUMBERS), target=1).open(FOREST).update()
    assert PageDriver(get_link(first)).exact_values == first.exact_values
    assert "“a”" in PageDriver("/data").content.conclusion  # a reload of a page with no `file`
    use_browser(monkeypatch, "other")
    other = PageDriver(get_link(first))
    assert "Upload the file" in other.page.error
    assert not export_menu.list_downloads(other.content)


def test_duplicated_tab_does_not_replace_table_of_first_tab(monkeypatch):
    use_browser(monkeypatch, "duplicating")
    first = open_with_table(NUMBERS)
    second = PageDriver(get_link(first)).upload_table("coins.csv", encode_table(COINS))
    assert "“label”" in second.content.conclusion
    assert "“c”" in first.run().content.conclusion
    assert "“c”" in PageDriver(get_link(first)).content.conclusion


def test_expired_table_is_freed_while_streamlit_retains_session():
    driver = open_with_table(PETS).open(FOREST)
    upload = get_table_session(driver).table.upload
    results = [upload, *(result for result in list_results(driver) if hasattr(result, "nbytes"))]
    # A Slice is a tuple, which takes no weak reference.
    references = [weakref.ref(getattr(result, "votes", result)) for result in results]
    assert len(references) > 4
    del driver.page, upload, results  # the driver's record, which a real session does not have
    expire_table(driver)
    gc.collect()
    assert [reference() for reference in references] == [None] * len(references)


def test_replaced_table_is_evicted_from_cache():
    driver = open_with_table(PETS).open(FOREST)
    evicted_bytes = CACHE.evicted_upload_bytes
    result_bytes = sum(entry.nbytes for entry in driver.page.workload.lease.entries)
    driver.upload_table("numbers.csv", NUMBERS)
    assert CACHE.evicted_upload_bytes - evicted_bytes >= result_bytes


def test_download_of_large_table_runs_in_its_executor(monkeypatch):
    monkeypatch.setattr(executors, "SMALL_TABLE_BYTES", 0)
    downloads, add_table_to_link = [], table_controls.add_table_to_link

    def add_download():
        add_table_to_link()
        downloads.append(table_controls.wrap_download(threading.current_thread))

    monkeypatch.setattr(table_controls, "add_table_to_link", add_download)
    open_with_table(PETS).open(FOREST)
    assert (
        downloads[-1]() is executors.get_table_executor(1).submit(threading.current_thread).result()
    )
