"""The course, by mouse, keyboard and clicker."""

import subprocess
import sys
from types import SimpleNamespace

from playwright.sync_api import expect

from dashboard.course.loading import get_course
from dashboard.course.navigation import DOUBLE_TAP_SECONDS
from scripts.browser_driver import ROOT, Tab, find_free_port, start_server

FIRST, SECOND, THIRD, *_ = get_course().steps
COMMAND = (sys.executable, "-c", "from dashboard.cli import main; main()", "--no-browser")
MARKUP = "<img src=x.png> **b** $a$"
COURSE_FILE = f"""format = 1
title = "{MARKUP}"
[[step]]
key = "odd"
chapter = "{MARKUP}"
question = "{MARKUP}"
choices = ["{MARKUP}", "No"]
answer = "No"
explanation = "{MARKUP}"
link = "/majority"
"""


def get_header(tab):
    return tab.get_control("course_header").inner_text()


def wait_for_answer(tab):
    tab.get_control("course_answer").wait_for()
    return tab.wait_until_settled().get_control("course_answer").inner_text()


def wait_for_unlock(tab):
    tab.page.wait_for_timeout(1000 * DOUBLE_TAP_SECONDS)


def test_new_session_finds_course_and_takes_step(tab):
    tab.open("/").switch_page("Course: start here").click_button("Start the course")
    assert FIRST.explanation not in get_header(tab.wait_until_settled(step=FIRST.key))
    tab.click_button(FIRST.choices[-1])
    assert f"Your guess: {FIRST.choices[-1]}" in wait_for_answer(tab)
    tab.page.reload()
    assert FIRST.explanation in wait_for_answer(tab)
    tab.page.keyboard.press("ArrowRight")
    tab.wait_until_settled(step=SECOND.key).page.go_back()
    assert FIRST.explanation in wait_for_answer(tab.wait_until_settled(step=FIRST.key))
    tab.navigate("/course?step=many_voters").page.get_by_label("Your guess (%)").fill("70")
    assert tab.get_cards() == {}
    tab.page.keyboard.press("Enter")
    assert "Your guess: 70%" in wait_for_answer(tab)
    tab.page.get_by_label("Voters", exact=True).press("ArrowLeft")
    link = tab.page.get_by_role("link", name="Open the full page")
    tab.page.get_by_text("With 10,000 voters").wait_for()
    tab.wait_until_settled(step="many_voters")
    link.click()
    assert tab.wait_until_settled(n_voters="10000").page.url.endswith("/majority?n_voters=10000")
    tab.page.get_by_role("link", name="Back to the question").click()
    assert "Your guess: 70%" in wait_for_answer(tab)


def test_guesses_survive_closed_tab_and_merge_across_tabs(browser, server):
    with browser.new_context() as context:
        source = SimpleNamespace(new_page=lambda **_: context.new_page())
        tabs = [Tab(source, server.url).open(f"/course?step={s.key}") for s in (FIRST, SECOND)]
        for tab, step in zip(tabs, (FIRST, SECOND), strict=True):
            tab.click_button(step.answer)
            wait_for_answer(tab)
            tab.page.close()
        tab = Tab(source, server.url).open("/course")
        tab.page.get_by_text("Questions answered: 2 of").wait_for()
        tab.click_button("Continue")
        tab.wait_until_settled(step=THIRD.key).navigate("/course?step=END")
        expect(tab.page.get_by_role("cell", name="✓")).to_have_count(2)
        tab.click_button("Start again")
        tab.click_button("Clear my guesses")
        tab.wait_until_settled(step=None).open("/course")
        assert "Questions answered: 0 of" in get_header(tab)
        assert tab.errors == []


def test_slow_double_tap_in_present_does_not_reveal(tab):
    tab.open(f"/course?step={FIRST.key}&present=true").click_button(FIRST.answer)
    wait_for_answer(tab)
    tab.click_button("Next")
    tab.page.get_by_role("button", name="Show the result").click()
    assert SECOND.intro in get_header(tab.wait_until_settled(step=SECOND.key))
    wait_for_unlock(tab)
    tab.click_button("Show the result")
    assert SECOND.explanation in wait_for_answer(tab)


def test_clicker_works_on_end_page(tab):
    tab.open("/course?step=END").page.keyboard.press("PageDown")
    tab.wait_until_settled(step=None)
    tab.navigate("/course?step=END").page.keyboard.press("PageUp")
    assert get_course().steps[-1].question in get_header(
        tab.wait_until_settled(step=get_course().steps[-1].key)
    )


def test_clicker_reveals_each_result_and_advances(tab):
    tab.open("/course?present=true")
    for key, step, is_revealed in (
        ("PageDown", FIRST, False),
        ("PageDown", FIRST, True),
        ("PageDown", SECOND, False),
        ("PageDown", SECOND, True),
        ("PageDown", THIRD, False),
        ("PageUp", SECOND, True),
    ):
        if (slider := tab.page.locator("input[type=range]")).count():
            slider.focus()  # as after a presenter has moved it
        wait_for_unlock(tab)
        tab.page.keyboard.press(key)
        tab.wait_until_settled(step=step.key, present="true")
        tab.get_control("course_answer" if is_revealed else "course_guess").wait_for()
        header = get_header(tab.wait_until_settled())
        assert (step.question in header, step.explanation in header) == (True, is_revealed)


def test_double_click_and_page_down_do_not_skip_question(tab):
    tab.open(f"/course?step={FIRST.key}").click_button(FIRST.answer)
    wait_for_answer(tab)
    tab.get_control("next").locator("button:visible").dblclick()
    wait_for_unlock(tab.wait_until_settled(step=SECOND.key))
    tab.page.keyboard.press("PageDown")
    assert SECOND.intro in get_header(tab.wait_until_settled())
    assert tab.query == {"step": SECOND.key}


def test_each_step_is_read_from_its_top_on_phone(create_tab):
    tab = create_tab(size=(390, 720), has_touch=True, is_mobile=True).open("/")
    tab.page.get_by_role("link", name="Start the course").tap()
    tab.wait_until_settled().click_button("Start the course")
    tab.wait_until_settled(step=FIRST.key)
    expect(tab.get_control("course_guess")).to_be_in_viewport(ratio=1)
    tab.click_button(FIRST.answer)
    wait_for_answer(tab)
    expect(tab.page.get_by_text(FIRST.explanation)).to_be_in_viewport(ratio=1)
    expect(tab.page.locator(":focus")).to_contain_text("The answer")
    tab.page.get_by_role("button", name="Reset").scroll_into_view_if_needed()
    tab.click_button("Next")
    tab.wait_until_settled(step=SECOND.key)
    expect(tab.page.get_by_text(SECOND.intro)).to_be_in_viewport(ratio=1)
    expect(tab.page.locator(":focus")).to_have_text(SECOND.question)
    chart, toolbar = tab.page.locator("figure").last, tab.get_control("fv_toolbar")
    assert chart.bounding_box()["y"] < toolbar.bounding_box()["y"]


def test_teachers_file_loads_and_its_text_stays_literal(browser, tmp_path):
    (path := tmp_path / "own.toml").write_text(COURSE_FILE.replace('answer = "No"', "answer = 3"))
    command = [*COMMAND, "--course", str(path), "--port"]
    arguments = [*command, str(find_free_port())]
    process = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True)
    assert (process.returncode, "Step 1 (“odd”)" in process.stderr) == (1, True)
    path.write_text(COURSE_FILE)
    with (
        (log_path := tmp_path / "log").open("w") as log,
        start_server(command, stderr=log) as server,
    ):
        tab = Tab(browser, server.url).open("/course")
        assert tab.get_control("fv_main").inner_text().count(MARKUP) == 2
        tab.click_button("Start the course")
        tab.wait_until_settled(step="odd").get_control("guess_1_0").locator(
            "button:visible"
        ).click()
        wait_for_answer(tab)
        assert get_header(tab).count(MARKUP) == 4
        assert tab.page.locator(".js-plotly-plot").count() == 2
        tab.click_button("Finish")
        expect(tab.page.get_by_role("cell", name=MARKUP)).to_have_count(2)
        assert not any("x.png" in url for url in tab.requests)
        tab.page.close()
    assert "warn" not in log_path.read_text().lower()
