"""A student's first guesses beside the answers, for the end page and its download."""

import pandas as pd

from dashboard.course.grading import format_answer, format_guess
from dashboard.course.progress import Progress

COLUMNS = ("Step", "Question", "Your first guess", "The answer", "Result")


def create_review_table(progress: Progress) -> pd.DataFrame:
    """Open questions are left out, since their answers are still hidden."""
    rows = []
    for number, step in enumerate(progress.course.steps, start=1):
        if step.key in progress.guesses:
            guess = format_guess(step, progress.guesses[step.key]) or ""
            result = "Right" if progress.is_correct(step) else "Missed" if guess else "No guess"
            rows.append((number, step.question, guess, format_answer(step), result))
    return pd.DataFrame(rows, columns=COLUMNS)


def merge_review_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The same content in three columns, which fit a phone."""
    rows = [
        (f"{number}. {question}", f"{guess} ✓" if result == "Right" else guess or result, answer)
        for number, question, guess, answer, result in table.itertuples(index=False)
    ]
    return pd.DataFrame(rows, columns=COLUMNS[1:-1])
