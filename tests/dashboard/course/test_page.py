"""Taking the course, and copying a view as a step."""

import io
import tomllib

import pandas as pd
import pytest
import streamlit as st
from page_driver import PageDriver

from dashboard.course import navigation, questions, steps
from dashboard.course.grading import NO_GUESS
from dashboard.course.loading import get_course
from dashboard.ui import share_menu
from dashboard.ui.navigation import NAVIGATION_PAGES

STEPS = {step.key: step for step in get_course().steps}
FIRST, SECOND, THIRD, *_ = STEPS.values()
HEADER = 'format = 1\ntitle = "Mine"\n'


def open_step(key, suffix=""):
    return PageDriver(f"/course?step={key}{suffix}")


def get_sent_text(driver):
    """All that the last run has sent to the browser, except for the charts' figures."""
    protos = (getattr(node, "proto", None) for node in driver.app.main)
    kept = [p for p in protos if p is not None and "fv_charts" not in getattr(p, "id", "")]
    return "\n".join(f"{value}" for proto in kept for _, value in proto.ListFields())


def get_progress(driver):
    return driver.app.session_state["fv_course"]


def submit_guess(driver, guess):
    key = f"guess_{get_progress(driver).keys.index(driver.query['step'])}"
    if STEPS.get(driver.query["step"], FIRST).choices:
        return driver.click(f"{key}_{guess}")
    driver.app.number_input(key=key).set_value(guess)
    return driver.click(f"{key}_submit")


@pytest.fixture
def links(monkeypatch):
    """The course's own links, which AppTest cannot draw without a navigation."""
    recorded = []
    for module in (steps, questions):
        monkeypatch.setattr(module, "render_page_link", lambda *a, **q: recorded.append((a[1], q)))
    return recorded


def test_result_is_not_sent_before_guess():
    driver = open_step("many_voters", "&guess=1&n_voters=10001")
    sent = get_sent_text(driver) + repr(driver.component_data)
    assert not any(text in sent for text in ("0.977", "closer and closer", "98%"))
    sent = get_sent_text(submit_guess(driver, 60))
    assert all(text in sent for text in ("0.977", "Your guess: 60%", "The answer: 98%"))
    assert driver.query == {"step": "many_voters"}


def test_only_first_valid_guess_counts():
    driver = submit_guess(open_step("many_voters"), None)
    assert get_progress(driver).guesses == {}
    progress = get_progress(submit_guess(driver, 60))
    progress.record_guess(STEPS["many_voters"], "98")
    assert progress.guesses == {"many_voters": "60.0"}


@pytest.mark.parametrize(("guess", "expected"), [(52.5, True), (53, True), (51, False)])
def test_answer_and_printed_value_get_tick(guess, expected):
    assert ("53% ✓" in get_sent_text(submit_guess(open_step("correlated"), guess))) == expected


def test_tick_for_printed_value_survives_changed_settings(load_course):
    fields = 'key="a"\nchapter="c"\nquestion="q"\nexplanation="e"\nanswer=0.9773\ncontrols=["p"]'
    load_course(f'{HEADER}[[step]]\n{fields}\nlink="/majority?n_voters=10001"')
    driver = open_step("a")
    driver.app.number_input(key="guess_1").set_value(0.977)
    assert "✓" in get_sent_text(driver.click("guess_1_submit"))
    assert "✓" in get_sent_text(driver.send_event("p", value=0.6))


def test_step_has_own_controls_and_links_to_full_page(links):
    driver = submit_guess(open_step("many_voters"), 60).send_event("n_voters", value=3)
    assert driver.component_data.keys() == {"n_voters", "fv_charts"}
    assert "You have changed the settings" in get_sent_text(driver)
    assert links[-1] == ("majority", {"n_voters": "3"})
    sent = get_sent_text(driver.click("reset"))
    assert ("You have changed" in sent, "Your guess: 60%" in sent) == (False, True)
    assert "majority" not in driver.app.session_state["fv_session"].pages


def test_full_page_link_has_query_even_for_default_settings(load_course, links):
    fields = 'key="a"\nchapter="c"\nquestion="q"\nexplanation="e"\nanswer=1\nlink="/majority"'
    load_course(f"{HEADER}[[step]]\n{fields}")
    open_step("a", "&present=true").click("next").click("present")
    assert links == [("majority", {"view": "theory"})]


def test_only_full_page_link_leads_out_of_step(monkeypatch):
    labels, pages = [], {"bagging": object(), "tree": object()}
    monkeypatch.setattr(st, "page_link", lambda page, label, **_: labels.append(label))
    driver = submit_guess(open_step("resample"), 1)
    driver.call(lambda: NAVIGATION_PAGES.set(pages))  # only for this run's thread
    assert labels == ["Open the full page"]


def test_next_and_previous_run_from_contents_to_end():
    driver = submit_guess(PageDriver("/course").click("shortcut_PageDown"), 0)
    assert driver.click("next").query == {"step": SECOND.key}
    assert SECOND.explanation not in get_sent_text(driver)
    assert driver.click("previous").click("previous").query == {}
    assert "You have finished" not in get_sent_text(driver)
    get_progress(driver).guesses = dict.fromkeys(STEPS, NO_GUESS)
    assert "You have finished" in get_sent_text(driver.open("/course?step=END"))


def test_end_page_counts_open_questions_and_accepts_clicker(load_course):
    fields = 'chapter="c"\nquestion="q"\nexplanation="e"\nanswer=1\nlink="/majority"\n'
    load_course(HEADER + "".join(f'[[step]]\nkey="{key}"\n{fields}' for key in "ab"))
    driver = open_step("b", "&present=true").click("next").click("next")
    sent = get_sent_text(driver)
    assert (driver.query["step"], "1 of 2" in sent, "finished" in sent) == ("END", True, False)
    assert driver.click("shortcut_PageUp").query["step"] == "b"
    assert driver.click("next").click("continue").query["step"] == "a"


@pytest.mark.parametrize("key", ["shortcut_PageDown", "shortcut_Right"])
def test_only_skip_passes_open_question(key):
    driver = submit_guess(open_step(FIRST.key), 0).click(key).click(key)
    assert (driver.query, driver.app.button(key="next").disabled) == ({"step": SECOND.key}, True)
    assert SECOND.explanation not in get_sent_text(driver)
    assert driver.click("skip_2").query == {"step": THIRD.key}


def test_next_in_present_reveals_result_first():
    driver = open_step(FIRST.key, "&present=true").click("next")
    sent = get_sent_text(driver)
    assert (driver.query["step"], FIRST.explanation in sent) == (FIRST.key, True)
    assert "Your guess" not in sent
    assert driver.click("next").query == {"step": SECOND.key, "present": "true"}


def test_shared_link_has_step_but_not_present(monkeypatch):
    monkeypatch.setattr(share_menu, "list_origins", lambda: ["http://classroom.test"])
    driver = open_step(FIRST.key, "&present=true")
    driver.app.session_state["share"] = True
    assert driver.run().app.code[0].value == f"http://classroom.test/course?step={FIRST.key}"


def test_click_sent_from_previous_step_does_not_reveal():
    driver = open_step(FIRST.key, "&present=true").click("next").click("next")
    driver.app.query_params["step"] = FIRST.key
    assert driver.click("next").query["step"] == SECOND.key
    assert SECOND.explanation not in get_sent_text(driver)


def test_results_stay_revealed_until_guesses_are_cleared():
    link = f"/course?step={FIRST.key}"
    driver = submit_guess(submit_guess(PageDriver(link), 0).click("next"), 0).click("next")
    assert FIRST.explanation in get_sent_text(driver.click("previous").click("previous"))
    assert FIRST.explanation in get_sent_text(driver.open("/tree").open(link))
    driver.click("contents").click("clear_guesses")
    assert FIRST.explanation not in get_sent_text(driver.open(link))


def test_double_tap_neither_reveals_nor_passes_result(monkeypatch):
    monkeypatch.setattr(navigation, "DOUBLE_TAP_SECONDS", 3600)
    driver = open_step(FIRST.key, "&present=true").click("next").click("next")
    assert (driver.query["step"], FIRST.explanation in get_sent_text(driver)) == (FIRST.key, True)
    get_progress(driver).locked_until = 0
    driver.click("next").click("next").click("skip_2")
    assert (driver.query["step"], SECOND.key in get_progress(driver).guesses) == (SECOND.key, False)
    driver.click("previous").click("previous").click("next")
    assert driver.query["step"] == SECOND.key


def test_contents_show_progress_and_continue_after_latest_guess():
    driver = submit_guess(open_step(SECOND.key), 0).click("contents")
    assert f"1 of {len(get_course().chapters[FIRST.chapter])} answered" in get_sent_text(driver)
    assert driver.app.button(key="next").label == "Continue"
    assert driver.click("next").query == {"step": THIRD.key}
    assert driver.click("chapter_0").query == {"step": FIRST.key}


def test_end_page_and_download_list_only_answered_questions(monkeypatch):
    files = []
    monkeypatch.setattr(st, "download_button", lambda _, data, *args, **kwargs: files.append(data))
    driver = submit_guess(open_step(FIRST.key), FIRST.choices.index(FIRST.answer))
    driver = submit_guess(driver.open("/course?step=many_voters"), 60).open("/course?step=END")
    table = pd.read_csv(io.BytesIO(files[-1]), dtype=str)
    assert table.iloc[:, 1:].to_numpy().tolist() == [
        [FIRST.question, FIRST.answer, FIRST.answer, "Right"],
        [STEPS["many_voters"].question, "60%", "98%", "Missed"],
    ]
    assert driver.app.table[0].value.iloc[:, 1:].to_numpy().tolist() == [
        [f"{FIRST.answer} ✓", FIRST.answer],
        ["60%", "98%"],
    ]


def test_full_page_links_back_to_question(links):
    driver = submit_guess(open_step("many_voters"), 60)
    links.clear()
    driver.open("/tree")
    assert links == []
    driver.open("/majority")
    assert links == [("course", {"step": "many_voters"})]


@pytest.mark.parametrize("key", ["mse", "outlier", "many_voters", "soft_wins", "resample"])
def test_preview_has_only_permitted_results(key):
    driver, step = open_step(key), STEPS[key]
    app, chart_count = driver.app, len(driver.content.charts)
    assert not (driver.page.error or driver.content.conclusion or app.get("popover")[1:])
    assert driver.component_data.keys() == {"fv_charts"}
    assert [text.value for text in app.text][1:] == [step.intro]
    if step.pictures:
        assert (len(app.metric), len(app.table), chart_count) == (0, 0, step.pictures)
    else:
        assert app.metric


def test_preview_ignores_gestures():
    driver = open_step("mse")
    title = driver.content.charts[0].title
    assert driver.send_gesture("move_point", 3, 9).content.charts[0].title == title
    assert submit_guess(driver, 0).send_gesture("move_point", 3, 9).content.charts[0].title != title


def test_unknown_step_opens_contents_with_notice():
    driver = open_step("nope")
    assert "“step” cannot be used" in driver.app.info[0].value
    assert driver.app.title[0].value == get_course().title


def open_questions(driver):
    driver.app.session_state["try_this"] = True
    driver.app.session_state["copy_step"] = True
    return driver.run()


def test_try_this_lists_steps_of_lesson_only_when_open(links):
    driver = PageDriver("/majority")
    assert links == []
    open_questions(driver)
    assert ("course", {"step": "many_voters"}) in links
    assert ("course", {"step": "mse"}) not in links


@pytest.mark.parametrize("link", ["/?view=r2&unit=$", "/voting?estimators=tree,knn&weights=2,1"])
def test_copied_steps_have_distinct_keys_and_open_as_that_view(link, load_course):
    lesson = PageDriver(link)
    text = HEADER + "".join(open_questions(lesson).app.code[0].value + "\n" for _ in range(2))
    assert len({step["key"] for step in tomllib.loads(text)["step"]}) == 2
    driver = submit_guess(open_step(load_course(text).steps[0].key), 0)
    assert driver.cards == lesson.cards


@pytest.mark.parametrize(
    ("key", "button", "is_expected"),
    [
        ("anscombe", "new_split", False),
        ("outlier", "new_split", False),
        ("lucky_split", "new_split", True),
        ("my_split", "other_rows", False),
        ("my_split", "undo", True),
        ("bag", "new_bag", True),
    ],
)
def test_step_has_button_only_if_it_offers_the_setting(key, button, is_expected):
    driver = submit_guess(open_step(key), 0)
    assert (button in [each.key for each in driver.app.button]) == is_expected
