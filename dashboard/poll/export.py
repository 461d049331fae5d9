"""A poll's votes as a CSV file. A student is a number, in the order of joining."""

from collections.abc import Sequence

import pandas as pd

from dashboard.common.export.tables import encode_csv
from dashboard.course.grading import format_guess, is_correct
from dashboard.poll.records import Poll, Question
from dashboard.poll.simulation import SIMULATED_COUNT

COLUMNS = [
    *("question number", "question", "round", "student", "guess", "answer", "is right"),
    *("after the reveal", "is simulated"),
]


def create_votes_csv(poll: Poll, questions: Sequence[Question]) -> bytes:
    """One row for each vote. `answer` and `is right` are blank until the reveal."""
    rows = [
        _create_row(question, round_number, student, guess)
        | {"is simulated": poll.is_simulated and student <= SIMULATED_COUNT}
        for question in questions
        for round_number, votes in enumerate(question.rounds, start=1)
        for student, guess in sorted(votes.items())
    ]
    return encode_csv(pd.DataFrame(rows, columns=COLUMNS))


def _create_row(
    question: Question, round_number: int, student: int, guess: str
) -> dict[str, object]:
    step = question.step
    row: dict[str, object] = {
        "question number": question.number,
        "question": step.question,
        "round": round_number,
        "student": student,
        "guess": format_guess(step, guess) if step.choices else float(guess),
        "after the reveal": round_number > (question.revealed_round or round_number),
    }
    if question.revealed_round:
        row |= {"answer": step.answer, "is right": is_correct(step, guess)}
    return row
