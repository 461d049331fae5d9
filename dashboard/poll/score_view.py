"""The teacher's last view: the class, scored as an ensemble on the revealed questions."""

from collections.abc import Sequence

from dashboard.poll import summaries
from dashboard.poll.figures import (
    plot_accuracy_by_students,
    plot_guess_errors,
    plot_question_shares,
)
from dashboard.poll.records import Question
from dashboard.poll.scoring import group_by_unit, list_tallies, score_choices, score_numbers
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.results import render_cards, render_charts, render_conclusion
from dashboard.ui.state import get_page

NOTHING_TO_SCORE = "There is nothing to score yet. Ask a question, and reveal its answer."
SECOND_ROUND_HELP = "Where you asked again before the reveal. Votes after a reveal are not scored."


def render_score(questions: Sequence[Question]) -> None:
    layout = get_page().layout
    selector_slot = layout.controls.container()
    use_second_round = any(len(each.blind_rounds) > 1 for each in questions) and (
        layout.controls.toggle("Use second votes", key="second_round", help=SECOND_ROUND_HELP)
    )
    tallies = list_tallies(questions, use_second_round)
    groups = {summaries.format_group_label(group): group for group in group_by_unit(tallies)}
    if choice_tallies := [tally for tally in tallies if tally.step.choices]:
        groups = {"Questions with choices": choice_tallies} | groups
    if not groups:
        render_conclusion(NOTHING_TO_SCORE)
        return
    label = next(iter(groups))
    if len(groups) > 1:
        label = selector_slot.selectbox("Score", groups, key="score_group", filter_mode=None)

    if groups[label] is choice_tallies:
        score = score_choices(choice_tallies)
        render_conclusion(summaries.describe_choice_score(score))
        render_cards(summaries.create_choice_cards(score))
        render_charts(plot_accuracy_by_students(score), plot_question_shares(score))
        basis = summaries.describe_choice_basis(score)
    else:
        number_score = score_numbers(groups[label])
        render_conclusion(summaries.describe_number_score(number_score))
        render_cards(summaries.create_number_cards(number_score))
        render_charts(plot_guess_errors(groups[label]))
        basis = summaries.describe_number_basis(number_score)
    layout.footer.caption(escape_markdown(basis))  # not a hint, so Present keeps it
