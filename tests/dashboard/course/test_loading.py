"""Course files: which ones load, and what a teacher is told about the others."""

import subprocess
import sys
from pathlib import Path

import pytest

from core import InputError
from dashboard.course import loading
from dashboard.course.file_format import format_step_template
from dashboard.runtime.workload import Workload

ROOT = Path(__file__).parents[3]
# For each lesson of version 1: its name, its views and its parameters.
RECORDS = Path(__file__).with_name("parameters_version_1.tsv").read_text("utf-8").splitlines()
HEADER = 'format = 1\ntitle = "Mine"\n'
STEP = """
[[step]]
key = "{key}"
chapter = "Votes"
question = "How often?"
answer = 65
explanation = "Just so."
link = "/majority?n_voters=3&p=0.6"
controls = ["p"]
"""
TWO_STEPS = HEADER + STEP.format(key="one") + STEP.format(key="two")


def replace_last(old, new):
    head, _, tail = TWO_STEPS.rpartition(old)
    return head + new + tail


def test_documented_example_loads(load_course):
    reference = (ROOT / "docs" / "course-files.md").read_text("utf-8")
    assert len(load_course(reference.split("```toml\n")[1].split("```")[0]).steps) == 2


def test_windows_file_with_absolute_urls_loads(load_course):
    text = "\ufeff" + TWO_STEPS.replace("\n", "\r\n").replace('"/', '"http://127.0.0.1:8501/stats/')
    assert [step.key for step in load_course(text).steps] == ["one", "two"]


@pytest.mark.parametrize(("name", "views", "parameters"), [line.split("\t") for line in RECORDS])
def test_version_1_views_and_controls_load(load_course, capsys, name, views, parameters):
    steps = [
        format_step_template(view, "All", f"/{name}?view={view}", parameters.split(","))
        for view in views.split(",")
    ]
    assert len(load_course(HEADER + "".join(steps)).steps) == len(steps)
    assert capsys.readouterr().err == ""


def test_dry_run_fits_no_model(load_course, monkeypatch):
    monkeypatch.setattr(Workload, "_submit_time_slice", lambda _: pytest.fail("A job ran."))
    assert load_course(loading.BUILT_IN_PATH.read_text("utf-8")).steps


def test_dry_run_without_server_prints_nothing():
    code = "from dashboard.course.loading import *; use_course_file(BUILT_IN_PATH)"
    process = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (process.returncode, process.stdout, process.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"two"', '"one"', "same key"),
        ('"two"', '"Two"', "“key” must be text in quotes, of 1 to 60 small letters"),
        ("question", "qestion", "“qestion” has no meaning here. Did you mean “question”"),
        ('explanation = "Just so."', "", "“explanation” is missing"),
        ("65", '"65"', "must be a number"),
        ("65", "1\nchoices = [1, 2]", "“choices” must be a list of two to six texts"),
        ("65", '"Often"\nchoices = ["Never", "Always"]', "one of them"),
        ("/majority", "/majorty", "no lesson at “/majorty”"),
        ("/majority", "/course", "no lesson at “/course”"),
        ("p=0.6", "p=6", "“p” cannot be used"),
        ("p=0.6", "pp=0.6", "“pp” cannot be used"),
        ("p=0.6", "view=nope", "“view” cannot be used"),
        ("p=0.6", "data=upload", "table of your own"),
        ('["p"]', '["slope"]', "no control “slope”"),
        ("65", "65\npictures = 1", "needs a “before”"),
        ("65", '65\nbefore = "/tree?p=1"', "“p” cannot be used"),
        ("65", "65\nanswer = 66", "Line 18 .* repeats a name"),
        ('"Just so."', '"Just so.', "Line 18 is not valid TOML: “explanation"),
    ],
)
def test_error_names_its_step(load_course, old, new, expected):
    with pytest.raises(InputError, match=f"^Step 2.*{expected}"):
        load_course(replace_last(old, new))
    assert loading.get_course().title != "Mine"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TWO_STEPS.replace("= 1", "= 3"), "format = 2"),
        (HEADER, "no step"),
        ("x" * 2**20, "at most"),
        (replace_last("[[step]]", "[[steps]]"), r"Line 13 has “\[\[steps]]”"),
        (HEADER + STEP.replace("[[step]]", "[step]"), r"Line 4 has “\[step]”"),
        (TWO_STEPS.replace('"Mine"', "3"), "“title” must be text"),
    ],
    ids=["newer", "empty", "large", "plural", "single_brackets", "title"],
)
def test_invalid_file_is_rejected(load_course, text, expected):
    with pytest.raises(InputError, match=expected):
        load_course(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (replace_last("Votes", "Vots"), "“Votes” and “Vots” are two chapters"),
        (TWO_STEPS + '[chapters]\nVoets = "A."', "“Voets” of [chapters]. Did you mean “Votes”?"),
        (
            replace_last("majority?n_voters=3&p=0.6", "bagging?view=errors&all_rows=true").replace(
                'controls = ["p"]', ""
            ),
            "Step 2 (“two”): This view needs test rows",
        ),
    ],
    ids=["step_chapter", "summary_chapter", "view_error"],
)
def test_likely_mistake_loads_with_warning(load_course, capsys, text, expected):
    assert len(load_course(text).steps) == 2
    assert expected in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (replace_last("Votes", "Vots"), "Step 2 .*“Votes” and “Vots” are two chapters"),
        (TWO_STEPS + '[chapters]\nVoets = "A."', "Did you mean “Votes”"),
    ],
    ids=["step_chapter", "summary_chapter"],
)
def test_format_2_refuses_misspelt_chapter(load_course, text, expected):
    with pytest.raises(InputError, match=expected):
        load_course(text.replace("format = 1", "format = 2"))


def test_format_2_accepts_similar_chapters_that_are_listed(load_course):
    text = replace_last("Votes", "Voters").replace("format = 1", "format = 2")
    assert len(load_course(text + '[chapters]\nVotes = "A."\nVoters = "B."').chapters) == 2


def test_released_format_1_course_loads(load_course, capsys):
    course = load_course(Path(__file__).with_name("course_format_1.toml").read_text("utf-8"))
    assert (course.format, course.steps[0].key, capsys.readouterr().err) == (1, "mse", "")


def test_numbered_chapters_get_no_warning(load_course, capsys):
    load_course(TWO_STEPS.replace("Votes", "Votes 1", 1).replace('Votes"', 'Votes 2"'))
    assert capsys.readouterr().err == ""
