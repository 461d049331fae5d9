"""Writes the course's steps into docs/teaching.md. Run `python -m scripts.teaching_guide`."""

from pathlib import Path

from dashboard.course.grading import format_answer
from dashboard.course.loading import get_course

GUIDE_PATH = Path(__file__).parents[1] / "docs" / "teaching.md"
MARKER = "<!-- The rest is written by `python -m scripts.teaching_guide`. -->\n"
STEP_URL = "http://127.0.0.1:8501/course?step="


def generate_guide() -> str:
    lines = []
    for title, steps in get_course().chapters.items():
        lines += ["", f"## {title}", "", "| Ask | Answer | Why |", "|---|---|---|"]
        for step in steps:
            question = f"{step.intro} [{step.question}]({STEP_URL}{step.key})"
            lines.append(f"| {question} | {format_answer(step)} | {step.explanation} |")
    introduction, _ = GUIDE_PATH.read_text(encoding="utf-8").split(MARKER)
    return introduction + MARKER + "\n".join(lines) + "\n"


if __name__ == "__main__":
    GUIDE_PATH.write_text(generate_guide(), encoding="utf-8")
