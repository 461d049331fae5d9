from unittest import mock

import pytest
from page_driver import PageDriver

from dashboard.course import loading
from dashboard.course.file_format import Course
from dashboard.poll import invitation, session, store
from dashboard.poll.records import SCORE
from dashboard.poll.summaries import SIMULATED_LABEL

pytestmark = pytest.mark.usefixtures("database", "course")


class Browser(PageDriver):
    def __init__(self, browser_id, code=""):
        self.browser_id = browser_id
        super().__init__(f"/poll?code={code}" if code else "/poll")

    def run_script(self):
        with mock.patch.object(session, "get_browser_id", return_value=self.browser_id):
            super().run_script()

    @property
    def text(self):
        kinds = "text", "markdown", "caption", "header", "success", "warning", "info"
        return "\n".join(each.value for kind in kinds for each in getattr(self.app, kind))

    @property
    def tallies(self):
        return {chart.title: chart.alt for chart in self.content.charts}


def test_whole_lesson():
    teacher = Browser("teacher").click("start")
    code = teacher.query["code"]
    student = Browser("first")
    student.app.text_input(key="join_code").set_value(f" {code[:3]} {code[3:]}")
    assert student.click("join").query == {"code": code}
    assert "You have joined" in student.text
    other = Browser("second", code)
    assert "Students: 2" in teacher.run().text

    teacher.click("next_0")
    student.run().click("vote_1_1_2").click("vote_1_1_0")
    other.run().click("vote_1_1_1")
    assert "Saved: “Red”" in Browser("first", code).text  # a reload
    assert "Answers: 2 of 2" in teacher.run().text
    assert "Votes" not in teacher.tallies
    assert not teacher.app.download_button
    assert teacher.click("tally_1").tallies == {
        "Votes": "Red: 1 (50%); Green: 1 (50%); =1+1: 0 (0%)"
    }
    assert "chlorophyll" not in teacher.text

    teacher.click("again_1")
    student.run().click("vote_1_2_1")
    other.run()
    assert teacher.click("reveal_1").tallies == {
        "First vote": "Red: 1 (50%); Green: 1 (50%) ✓; =1+1: 0 (0%)",
        "Second vote": "Red: 0 (0%); Green: 1 (100%) ✓; =1+1: 0 (0%)",
    }
    assert "was not counted" in other.click("vote_1_2_0").text
    assert "Your second guess: Green ✓" in student.run().text
    assert teacher.app.download_button
    assert not student.app.download_button
    assert teacher.run(teacher.app.toggle("lesson_1").set_value(True)).cards["MSE"] == "2"

    teacher.click("next_1")
    for browser, guess in (student, 30), (other, 50):
        assert "Type a number first" in browser.run().click("vote_2_1_submit").text
        browser.app.number_input("vote_2_1").set_value(guess)
        browser.click("vote_2_1_submit")
    teacher.click("reveal_2").click("score").assert_valid_content()
    assert teacher.exact_values == {"Majority": 0.5, "Average student": 0.5, "Best student": 1}
    assert (
        teacher.run(teacher.app.toggle("second_round").set_value(True)).cards["Majority"] == "1.000"
    )
    teacher.run(teacher.app.selectbox("score_group").select("Number question 2"))
    teacher.assert_valid_content()
    assert list(teacher.cards.values()) == ["3.00", "10.00", "3.00", "10.44"]
    assert "right on 0, the majority's on 0.5" in student.run().text

    assert teacher.click("delete").query == {}
    assert "No poll has this code" in student.run().text


def test_clicker_ignores_double_tap(teacher, code, monkeypatch):
    monkeypatch.setattr(session, "DOUBLE_TAP_SECONDS", 60)
    browser = Browser("teacher", code).click("shortcut_PageDown")
    assert "chlorophyll" in browser.click("shortcut_PageDown").text
    assert teacher.load_poll(code).position == 1


def test_clicker_reveals_before_it_advances(teacher, code, monkeypatch):
    monkeypatch.setattr(session, "DOUBLE_TAP_SECONDS", 0)
    browser = Browser("teacher", code)
    assert "chlorophyll" in browser.click("shortcut_PageDown").text
    assert "Question 2" in browser.click("shortcut_PageDown").text
    assert "chlorophyll" in browser.click("shortcut_PageUp").text
    browser.run(browser.app.selectbox[0].select(3))
    assert teacher.load_poll(code).position == 3


def test_rehearsal_is_labelled_on_every_screen():
    teacher = Browser("teacher").click("rehearse")
    student = Browser("student", teacher.query["code"])
    for key in ("next_0", "reveal_1", "next_1", "reveal_2", "next_2", "reveal_3", "next_3"):
        assert SIMULATED_LABEL in teacher.click(key).text
        assert SIMULATED_LABEL in student.run().text
    teacher.assert_valid_content()
    assert SIMULATED_LABEL in teacher.click("leave").text


def test_student_gets_chart_only_on_request(teacher, code):
    student = Browser("student", code)
    assert not student.component_data
    student.run(student.app.toggle[0].set_value(True))
    assert (len(student.content.charts), student.cards) == (1, {})
    teacher.reveal_answer(code, 1)
    assert not student.run().component_data


def test_poll_survives_changed_course(code, course, monkeypatch):
    monkeypatch.setattr(loading, "_course", Course(1, "Week 2", course.steps[1:2]))
    assert "Which colour?" in Browser("student", code).text
    assert "chlorophyll" in Browser("teacher", code).click("reveal_1").text


def test_course_text_stays_literal(teacher, code, cast_votes):
    teacher.move_to(code, 3)
    assert r"!\[x\](x.png) \<b\>" in Browser("student", code).text
    cast_votes(code, 3, [0])
    [chart] = Browser("teacher", code).click("reveal_3").content.charts
    assert chart.figure["layout"]["yaxis"]["ticktext"] == ["&#60;b&#62;x&#60;/b&#62;", "&#37;{y}"]


def test_score_ignores_unrevealed_questions(teacher, code, cast_votes):
    cast_votes(code, 1, [1])
    teacher.move_to(code, SCORE)
    assert "nothing to score" in Browser("teacher", code).content.conclusion


def test_errors_name_their_cause(code, monkeypatch):
    assert "needs a cookie" in Browser("", code).text
    assert "No poll has this code" in Browser("student", "abc").text
    monkeypatch.setattr(store, "MAX_PARTICIPANTS", 0)
    assert "This poll is full" in Browser("student", code).text
    monkeypatch.setattr(store, "MAX_POLLS_PER_BROWSER", 1)
    assert "Delete one first" in Browser("teacher").click("start").text


def test_lobby_offers_only_reachable_addresses(monkeypatch):
    teacher = Browser("teacher").click("start")
    assert teacher.app.warning
    assert not teacher.app.image
    monkeypatch.setattr(invitation, "list_origins", lambda: ["http://a.test", "http://b.test"])
    assert teacher.run().app.image
    teacher.run(teacher.app.selectbox("poll_origin").select("http://b.test"))
    assert "b.test/poll" in teacher.click("next_0").text
