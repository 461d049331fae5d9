from offline_server import start_offline_server
from playwright.sync_api import expect

from dashboard.course.loading import get_course
from scripts.browser_driver import DASHBOARD, Tab

TIMEOUT_MILLISECONDS = 30_000


def wait_for_text(tab, text):
    expect(tab.page.get_by_text(text).first).to_be_visible(timeout=TIMEOUT_MILLISECONDS)


def test_phone_follows_teacher_and_keeps_its_vote(create_tab):
    step = get_course().steps[0]
    teacher = create_tab().open("/poll")
    teacher.click_button("Start a poll")
    code = teacher.wait_until_settled(code=True).query["code"]
    phone = create_tab(size=(390, 760)).open(f"/poll?code={code}")
    wait_for_text(teacher, "Students: 1")

    teacher.click_button("First question")
    phone.click_button(step.choices[0])
    wait_for_text(teacher, "Answers: 1 of 1")
    phone.page.reload()
    wait_for_text(phone, f"Saved: “{step.choices[0]}”")
    assert not any("plotly" in url.lower() for url in phone.requests)
    phone.page.get_by_text("Show the picture").click()
    phone.page.locator(".js-plotly-plot .main-svg").first.wait_for()

    teacher.click_button("Ask again")
    phone.click_button(step.answer)
    wait_for_text(teacher, "Second answers: 1 of 1")
    teacher.page.keyboard.press("PageDown")
    wait_for_text(teacher, "Second vote")
    wait_for_text(phone, f"Your second guess: {step.answer} ✓")

    teacher.page.reload()
    teacher.click_button("Score the class")
    wait_for_text(teacher, "Average student")
    assert teacher.wait_until_settled().get_cards()["Majority"] == "0.000"
    wait_for_text(phone, "The scores are on")


def test_open_tabs_continue_after_restart(browser):
    first, second, *_ = get_course().steps[0].choices
    with start_offline_server(DASHBOARD) as server:
        teacher = Tab(browser, server.url).open("/poll")
        teacher.click_button("Start a poll")
        code = teacher.wait_until_settled(code=True).query["code"]
        phone = Tab(browser, server.url).open(f"/poll?code={code}")
        teacher.click_button("First question")
        phone.click_button(first)
        wait_for_text(phone, f"Saved: “{first}”")
    expect(phone.get_control("vote_1_1_1").locator("button").first).to_be_disabled(
        timeout=TIMEOUT_MILLISECONDS
    )
    with start_offline_server(DASHBOARD, port=server.port), teacher.page, phone.page:
        teacher.click_button("Ask again")
        wait_for_text(phone, "This is the second vote")
        phone.click_button(second)
        wait_for_text(teacher, "Second answers: 1 of 1")
        teacher.click_button("Reveal")
        wait_for_text(phone, f"Your guess: {first}")
