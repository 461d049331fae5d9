"""From a file to a lesson."""

import csv
import io
from pathlib import Path

import numpy as np
import psutil
import pytest
from table_cases import ODD_TEXTS

from scripts.browser_driver import Tab, start_server


def create_csv(names, labels, row_count=60):
    file, rng = io.StringIO(), np.random.default_rng(0)
    rows = [
        [*(rng.normal(row % len(labels), 0.4, len(names) - 1).round(3)), labels[row % len(labels)]]
        for row in range(row_count)
    ]
    csv.writer(file).writerows([names, *rows])
    return file.getvalue().encode()


PETS = create_csv(["width", "height", "kind"], ["cat", "dog"])


def wait_for_text(tab, text):
    tab.page.get_by_text(text).first.wait_for()
    return tab.wait_until_settled()


def upload_table(tab, data=PETS, name="pets.csv"):
    tab.upload_file(name, data)
    return wait_for_text(tab, f"{name}: ").wait_until_settled(file=True)


def open_lesson(tab, title):
    tab.get_control("lesson_links").get_by_role("link", name=title).click()
    tab.page.get_by_test_id("stMetric").first.wait_for()
    return tab.wait_until_settled(data="upload")


def paste_cells(tab, cells):
    tab.click_button("Or paste cells")
    tab.page.locator("textarea").fill(cells)
    tab.click_button("Read the cells")


def test_table_survives_reload_and_refused_files(tab, tmp_path):
    open_lesson(upload_table(tab.open("/data")), "Forest").type_value("n_estimators", 5)
    cards = tab.wait_until_settled(n_estimators="5").get_cards()
    tab.page.reload()
    assert tab.wait_until_settled().get_cards() == cards
    tab.switch_page("Your data").upload_file("broken.xlsx", b"PK\x03\x04 not a workbook")
    wait_for_text(tab, "You still have “pets.csv”")
    with (huge_path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(51 * 2**20)
    request_count = sum("upload_file" in url for url in tab.requests)
    tab.page.set_input_files("input[type=file]", huge_path)
    tab.page.get_by_text("or smaller").first.wait_for(state="attached")
    assert sum("upload_file" in url for url in tab.requests) == request_count
    assert tab.switch_page("Forest").get_cards() == cards
    assert tab.switch_page("Voting").query["data"] == "upload"


def test_safeguard_message_wraps_beside_its_button(tab):
    open_lesson(upload_table(tab.open("/data"), PETS + PETS.partition(b"\n")[2]), "Tree")
    message = tab.page.get_by_text("each counts once").bounding_box()
    assert message["x"] + message["width"] <= tab.get_control("disable_repeats").bounding_box()["x"]


def test_back_keeps_choices_and_current_table(tab):
    first = upload_table(tab.open("/data"), create_csv("abc", "xy"), "first.csv").query
    upload_table(tab).select_option("target", "height")
    tab.wait_until_settled(target="2").click_button("Reading options")
    codes = tab.get_control("missing").locator("input")
    codes.fill("-7")
    codes.press("Enter")
    query = tab.wait_until_settled(target="2", missing="-7").query
    cards = open_lesson(tab, "Regression").get_cards()
    tab.page.go_back()
    assert wait_for_text(tab, "predict “height”").query == query
    assert tab.switch_page("Regression").get_cards() == cards
    tab.navigate(f"/data?file={first['file']}")
    wait_for_text(tab, "This address was for an earlier table")
    # The URL follows at the next input: a write now would add a history entry, and trap Back.
    assert wait_for_text(tab, "predict “height”").query == first
    tab.select_option("target", "width")
    assert tab.wait_until_settled(target="1").query == query | {"target": "1"}


def test_page_asks_for_table_after_restart_and_keeps_choices(browser):
    with start_server() as first:
        tab = upload_table(Tab(browser, first.url).open("/data"))
        tab.select_option("target", "height")
        query = tab.wait_until_settled(target="2").query
    with start_server(port=first.port):
        tab.page.reload()
        wait_for_text(tab, "Upload the file")
        assert not tab.page.get_by_text("Ready to predict").count()
        assert wait_for_text(upload_table(tab), "predict “height”").query == query
    tab.page.close()


def test_link_asks_other_browser_for_pasted_cells(tab, create_tab):
    cells = "width\twidth\n" + "".join(f"{n},5\t{n * n % 7},25\n" for n in range(12))
    paste_cells(tab.open("/data"), cells)
    tab.wait_until_settled(file=True)
    tab.page.locator("td", has_text="5.5").wait_for(state="attached")
    cards, link = tab.switch_page("Regression").get_cards(), tab.page.url.removeprefix(tab.url)
    other = create_tab().open(link)
    assert "Upload the file" in other.get_conclusion()
    assert "width" not in link + other.page.inner_text("body")
    paste_cells(other, cells)
    other.page.get_by_test_id("stMetric").first.wait_for()
    assert other.wait_until_settled().get_cards() == cards


def test_odd_text_is_literal(tab):
    upload_table(tab.open("/data"), create_csv([*ODD_TEXTS, "label"], ODD_TEXTS), "<i>*a*.csv")
    tab.page.locator("td").first.wait_for(state="attached")
    assert set(ODD_TEXTS) <= set(tab.page.locator("th").all_text_contents())
    assert set(ODD_TEXTS) <= set(tab.page.locator("td").all_text_contents())
    assert all(text in tab.get_control("features").inner_text() for text in ODD_TEXTS)
    open_lesson(tab, "Forest")
    for title, view in {"The forest": None, "Importance": "importance", "Errors": "errors"}.items():
        tab.click_button(title)
        tab.wait_until_settled(view=view)
        texts = tab.page.locator(".js-plotly-plot text, .fv-legend li").all_text_contents()
        assert set(ODD_TEXTS) <= set(texts), title
    assert not any("x.png" in url for url in tab.requests)


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux's write counters")
def test_large_upload_is_not_written_to_disk(tab, server):
    data = create_csv(["width", "height", "kind"], ["cat", "dog"], 200_000)
    process = psutil.Process(server.process.pid)
    upload_table(tab.open("/data"))  # the scripts that a preview needs count as writes too
    tab.page.locator("td").first.wait_for(state="attached")
    written_bytes = process.io_counters().write_chars
    tab.upload_file("large.csv", data)
    wait_for_text(tab, "200,000 rows, 3 columns")
    assert process.io_counters().write_chars - written_bytes < len(data) / 4
