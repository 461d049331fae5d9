"""The Your data page: from a file to a table that lessons can show."""

import io

import numpy as np
import pandas as pd
import pytest
from page_driver import PageDriver
from table_cases import (
    COINS,
    NOISE,
    NUMBERS,
    TRENDS,
    encode_table,
    expire_table,
    get_link,
    get_notice,
    get_table_session,
    open_with_table,
    set_choices,
)

from dashboard.pages import list_lessons, list_lessons_for_table
from dashboard.runtime import upload_store
from dashboard.upload import page

pytestmark = pytest.mark.usefixtures("few_splits")

CSV = encode_table(COINS)
# A log with an overlong row, and then the table, whose header is row 46.
LOG_AND_CSV = "".join("1,2,3,4,5,6\n" if n == 30 else f"{n},fine,3\n" for n in range(45)) + CSV


@pytest.fixture
def datasets(monkeypatch):
    """Each data set that the page has offered to the lessons."""
    offered, render_next_steps = [], page.render_next_steps
    monkeypatch.setattr(
        page, "render_next_steps", lambda data: (offered.append(data), render_next_steps(data))
    )
    return offered


def get_selectbox_keys(driver):
    return [selectbox.key for selectbox in driver.app.selectbox]


def get_preview(driver):
    return driver.content.tables["Preview"]


def create_workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return file.getvalue()


def paste_cells(driver, cells):
    driver.app.text_area[0].set_value(cells)
    return driver.click("paste")


def test_preview_shows_roles_types_and_row_numbers():
    driver = open_with_table(TRENDS)
    preview = get_preview(driver)
    assert list(preview.loc["Use"]) == ["feature", "unused", "target"]
    assert list(preview.loc["Type"]) == ["number", "number", "text"]
    assert list(preview.loc["2"]) == list(map(str, TRENDS.iloc[0]))
    assert driver.content.conclusion.startswith("Ready to predict “trend” (one of 2 classes).")
    assert driver.query.keys() == {"file"}


@pytest.mark.parametrize(("table", "n_classes"), [(NUMBERS, 0), (CSV, 2)], ids=["number", "class"])
def test_only_lessons_that_can_show_table_are_linked(table, n_classes):
    driver, lessons = open_with_table(table), list_lessons_for_table(n_classes)
    for name in list_lessons():
        view = lessons.get(name, {}).get("view", "real" if name == "majority" else "")
        driver.open(f"/{name}?data=upload&n_estimators=2&n_splits=3&view={view}")
        assert ("cannot show" in driver.page.error) == (name not in lessons), name


def test_widgets_write_column_numbers_to_link():
    driver = open_with_table(NUMBERS)
    driver.run(driver.app.selectbox("target").set_value("1"))
    driver.run(driver.app.multiselect("features").set_value(["3"]))
    driver.run(driver.app.selectbox("task").set_value("classification"))
    assert list(driver.query.items())[1:] == [
        ("target", "1"),
        ("task", "classification"),
        ("features", "3"),
    ]
    assert "“a” (one of 7 classes). Features: 1." in driver.content.conclusion


def test_no_features_is_reported_beside_preview_and_controls():
    driver = open_with_table(NUMBERS)
    driver.run(driver.app.multiselect("features").set_value([]))
    assert "feature" in driver.page.error
    assert list(get_preview(driver).loc["Use"]) == ["unused", "unused", "target"]
    assert not driver.run(driver.app.multiselect("features").set_value(["1"])).page.error


def test_invalid_choice_in_link_is_reported():
    driver = open_with_table(NUMBERS)
    driver.open(f"{get_link(driver)}&target=9")
    assert "“target” cannot be used" in driver.app.info[0].value
    assert "“c”" in driver.content.conclusion


def test_missing_code_is_blank_until_safeguard_is_disabled(datasets):
    driver = open_with_table(COINS.assign(width=NOISE["width"].mask(NOISE.index % 9 == 0, -999)))
    assert datasets[-1].features["width"].isna().sum() == 9
    assert driver.click("disable_codes").query["keep_codes"] == "true"
    assert datasets[-1].features.min().min() == -999


def test_missing_code_can_be_limited_to_columns(datasets):
    table = pd.DataFrame({"glucose": np.arange(40) % 13 * 10, "outcome": np.arange(40) % 2})
    set_choices(set_choices(open_with_table(table), missing="0"), missing_in=[1])
    assert (len(datasets[-1].target), datasets[-1].features["glucose"].isna().sum()) == (40, 4)


def test_encoding_is_visible_only_if_it_was_guessed():
    text = "wiek;płeć;miasto\n" + "".join(f"{n};{'KM'[n % 2]};Łódź\n" for n in range(20))
    driver = open_with_table(text.encode("cp1250"))
    assert "płeć" in get_preview(driver.run(driver.app.selectbox("encoding").set_value("cp1250")))
    assert "encoding" not in get_selectbox_keys(open_with_table(text))


def test_sheet_with_table_is_selected_and_header_row_is_scoped_to_sheet():
    cover = pd.DataFrame({"Homework 3": ["Name:"], "": ["A. Student"]})
    driver = open_with_table(create_workbook(Cover=cover, Coins=COINS, Trends=TRENDS), "a.xlsx")
    assert "label" in get_preview(driver)
    assert set_choices(driver, header_row=3).query["header_row"] == "3"
    assert "header_row" not in driver.run(driver.app.selectbox("sheet").set_value("3")).query
    assert set_choices(driver, sheet=1).page.error
    assert not driver.run(driver.app.selectbox("sheet").set_value("3")).page.error


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"%PDF-1.7\n\x00\x01", "PDF"), (b"", "empty"), ("a,b\n1,2\n3,4\n5,6\n7,8\n", "10")],
)
def test_unusable_file_keeps_table(data, cause):
    driver = open_with_table(CSV)
    preview, query = get_preview(driver), driver.query
    driver.upload_table("other", data)
    assert cause in get_notice(driver)
    assert "You still have “table.csv”" in driver.app.warning[0].value
    if get_table_session(driver).reference.candidate:
        driver.click("keep_table")
    assert get_preview(driver).equals(preview)
    assert driver.query == query


def test_file_replaces_table_only_once_options_read_it():
    driver = open_with_table(TRENDS).upload_table("notes.csv", LOG_AND_CSV)
    reference = get_table_session(driver).reference
    assert reference.table.upload.name == "table.csv"
    assert "was not read" in get_notice(driver)
    assert "“trend”" in driver.click("keep_table").content.conclusion
    driver.upload_table("notes.csv", LOG_AND_CSV)
    driver.run(driver.app.selectbox("header_row").set_value("46"))
    assert (reference.table.upload.name, get_notice(driver)) == ("notes.csv", "")

    link = get_link(driver.open("/forest").update(n_estimators=3))
    other = PageDriver(link).upload_table("copy.csv", LOG_AND_CSV)
    assert (other.query, other.exact_values) == (driver.query, driver.exact_values)


def test_refused_cells_stay_in_box_and_read_cells_leave_it():
    driver = paste_cells(PageDriver("/data"), " ")
    assert "was not read" in get_notice(driver)
    assert driver.app.text_area[0].value == " "
    assert "“c”" in paste_cells(driver, NUMBERS.replace(",", "\t")).content.conclusion
    assert not driver.app.text_area[0].value


def test_link_of_earlier_table_shows_current_table():
    driver = open_with_table(CSV)
    earlier_link = get_link(driver)
    driver.upload_table("trends.csv", encode_table(TRENDS)).open(earlier_link)
    assert "earlier table" in get_notice(driver)
    assert "“trend”" in driver.content.conclusion


def test_expired_table_is_requested_and_keeps_choices():
    driver = set_choices(open_with_table(CSV), target=1, missing="9")
    query = driver.query
    expire_table(driver)
    assert "no longer holds your table" in driver.update().page.error
    assert driver.query == query == driver.upload_table("table.csv", CSV).query
    assert "“width”" in driver.content.conclusion


def test_choices_of_other_files_are_bounded_and_those_of_table_are_kept():
    driver = set_choices(open_with_table(NUMBERS), target=1)
    tables = get_table_session(driver)
    for number in range(60):
        tables.load_choices(f"{number:08}", {"target": "2"})
    assert len(tables.choices) == 21
    assert driver.update().query["target"] == "1"


def test_file_without_free_memory_keeps_choices(monkeypatch):
    driver = set_choices(open_with_table(NUMBERS), target=1)
    expire_table(driver)
    with monkeypatch.context() as patch:
        used_bytes = upload_store.MAX_TOTAL_BYTES - upload_store.STORE.count_free_bytes()
        patch.setattr(upload_store, "MAX_TOTAL_BYTES", used_bytes + len(NUMBERS))
        assert "is free" in get_notice(driver.run().upload_table("table.csv", NUMBERS))
    assert driver.upload_table("table.csv", NUMBERS).query["target"] == "1"


def test_full_server_refuses_file_and_keeps_table(monkeypatch):
    driver = open_with_table(NUMBERS)
    monkeypatch.setattr(upload_store, "MAX_TOTAL_BYTES", 10)
    assert "is free" in get_notice(driver.upload_table("more.csv", CSV))
    assert "“c”" in driver.content.conclusion
