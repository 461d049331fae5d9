"""A student's screen. It follows the teacher, and draws a lesson only on request."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.common.formatting import format_percent
from dashboard.course.grading import format_answer, format_guess, is_correct
from dashboard.course.navigation import load_course_stylesheet
from dashboard.course.step_lesson import run_lesson, run_preview
from dashboard.course.steps import render_number_form
from dashboard.poll.records import LOBBY, SCORE, Phase, Poll, Question
from dashboard.poll.scoring import Tally, list_tallies
from dashboard.poll.session import (
    create_callback,
    get_progress,
    recover_click,
    render_callback_error,
    rerun_if_outdated,
)
from dashboard.poll.store import PollStore
from dashboard.poll.summaries import SIMULATED_LABEL, describe_guesses, list_round_labels
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.state import Page

FOLLOW_INTERVAL_SECONDS = 2
SCREEN_WIDTH = 640


def render_student_screen(store: PollStore, poll: Poll, open_poll: Callable[[str], None]) -> None:
    participant = store.join_poll(poll.code)
    _watch_revision(store, poll)
    question = None
    if poll.position not in (LOBBY, SCORE):
        question = store.load_question(poll.code, poll.position)
        if st.session_state.get(_get_picture_key(question)):
            _render_picture(poll, question)
            return
    with st.container(width=SCREEN_WIDTH, gap="xsmall"):
        if poll.is_simulated:
            st.badge(SIMULATED_LABEL, color="orange")
        if question:
            _render_question(store, poll, question, participant)
            return
        render_callback_error()
        if poll.position == LOBBY:
            st.header("You have joined", anchor=False)
            st.text(f"Keep this page open. The questions of “{poll.title}” will appear here.")
        else:
            _render_own_score(store, poll, participant)
        st.button("Join another poll", key="leave", type="tertiary", on_click=open_poll, args=("",))


@st.fragment(run_every=FOLLOW_INTERVAL_SECONDS)
def _watch_revision(store: PollStore, poll: Poll) -> None:
    rerun_if_outdated(store, poll)


def _render_question(store: PollStore, poll: Poll, question: Question, participant: int) -> None:
    step = question.step
    st.caption(f"Poll {poll.code} · Question {question.number}")
    if step.intro and question.phase != Phase.REVEALED:
        st.text(step.intro)
    st.markdown(f"#### {escape_markdown(step.question)}", anchors=False)
    if question.phase == Phase.OPEN:
        _render_ballot(store, poll, question, participant)
    render_callback_error()
    if question.phase == Phase.TALLY:
        st.info("Voting has closed. The tally is on your teacher's screen.")
        _render_own_guesses(question, participant)
    elif question.phase == Phase.REVEALED:
        st.markdown(f"**{escape_markdown(f'The answer: {format_answer(step)}')}**")
        _render_own_guesses(question, participant)
        st.text(step.explanation)
        _render_tallies(question)
    if step.before or question.phase == Phase.REVEALED:
        _render_picture_toggle(question)


def _render_ballot(store: PollStore, poll: Poll, question: Question, participant: int) -> None:
    step, round_number = question.step, len(question.rounds)
    guess = question.rounds[-1].get(participant)
    # Keys hold the question and the round, so that a late tap cannot answer the next one.
    key = f"vote_{question.number}_{round_number}"
    cast_vote = create_callback(store.cast_vote, poll.code, question.number, round_number)
    for index, choice in enumerate(step.choices):
        on_click = partial(cast_vote, str(index))
        with recover_click(f"{key}_{index}", on_click):
            st.button(
                escape_markdown(choice),
                key=f"{key}_{index}",
                type="primary" if guess == str(index) else "secondary",
                width="stretch",
                wrap=True,
                on_click=on_click,
            )
    if not step.choices:
        with recover_click(f"{key}_submit", lambda: cast_vote(str(st.session_state[key]))):
            render_number_form(step, key, cast_vote)
    if guess is not None:
        text = f"Saved: “{format_guess(step, guess)}”. You can change it until voting closes."
        st.success(escape_markdown(text))
    elif round_number > 1:
        st.info("This is the second vote. Answer again, even if you have not changed your mind.")


def _render_own_guesses(question: Question, participant: int) -> None:
    step = question.step
    for index, votes in enumerate(question.rounds):
        if (guess := votes.get(participant)) is not None:
            template = "Your second guess: {}" if index else "Your guess: {}"
            has_tick = question.phase == Phase.REVEALED and is_correct(step, guess)
            st.text(template.format(format_guess(step, guess)) + (" ✓" if has_tick else ""))


def _render_tallies(question: Question) -> None:
    for label, votes in zip(list_round_labels(question), question.rounds, strict=True):
        if not votes:
            continue
        tally = Tally(question.number, question.step, votes)
        st.caption(label)
        if not question.step.choices:
            st.text(describe_guesses(tally))
            continue
        for choice, count in zip(question.step.choices, tally.counts.tolist(), strict=True):
            share = count / len(votes)
            st.progress(share, escape_markdown(f"“{choice}”: {count} ({format_percent(share)})"))


def _render_own_score(store: PollStore, poll: Poll, participant: int) -> None:
    st.header("The class as an ensemble", anchor=False)
    st.text("The scores are on your teacher's screen.")
    tallies = list_tallies(store.list_revealed_questions(poll.code))
    answered = [tally for tally in tallies if tally.step.choices and participant in tally.votes]
    if answered:
        own_count = sum(is_correct(tally.step, tally.votes[participant]) for tally in answered)
        majority_count = sum(tally.majority_credit for tally in answered)
        st.text(f"Questions with choices that you answered: {len(answered)}")
        st.text(
            f"Your first vote was right on {own_count}, the majority's on {majority_count:.3g}."
        )


def _render_picture(poll: Poll, question: Question) -> None:
    def render_title(_: Page) -> None:
        st.html(load_course_stylesheet())
        _render_picture_toggle(question)
        st.title(escape_markdown(question.step.question), anchor=False)

    run_view = run_lesson if question.phase == Phase.REVEALED else run_preview
    run_view(question.step, get_progress(poll), render_title)


def _render_picture_toggle(question: Question) -> None:
    st.toggle("Show the picture", key=_get_picture_key(question))


def _get_picture_key(question: Question) -> str:
    """It changes with the teacher's next action, which turns the picture off."""
    return f"picture_{question.number}_{len(question.rounds)}_{question.phase}"
