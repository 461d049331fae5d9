"""The manual's links and examples work."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from page_driver import PageDriver

from dashboard.pages import list_lessons

ROOT = Path(__file__).parents[1]
EXAMPLE_PATTERN = re.compile(r"(?:Append to|Save as) `(\S+)`.*?```python\n(.*?)```", re.DOTALL)
EXAMPLE_CHECK = """
import os, core
from page_driver import PageDriver
assert core.__file__.startswith(os.getcwd())
for link in ("/pasting?estimator=sgd", "/voting?estimators=sgd,tree"):
    driver = PageDriver(f"{link}&data=rings")
    assert not driver.page.settings.rejected
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    assert b"SGDClassifier" in driver.download("Script")
assert PageDriver("/notes").app.metric[0].value == "0.648"
"""


def read_doc(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", list_lessons())
def test_every_parameter_is_documented(name):
    page = PageDriver(f"/{name}?n_estimators=2&n_splits=3", run_deferred_jobs=False).page
    parameters = {*page.view_parameters, *page.settings.identities}
    assert parameters - set(re.findall(r"`(\w+)`", read_doc("dashboard.md"))) == set()


def test_relative_links_have_targets():
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / target).exists(), (path.name, target)


def test_core_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", read_doc("core.md"), re.DOTALL)[1], {})
    assert capsys.readouterr().out == "0.9253333333333333 0.904\n"


def test_architecture_examples_work_as_printed(tmp_path):
    for package in ("core", "dashboard"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for path, code in EXAMPLE_PATTERN.findall(read_doc("architecture.md")):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        with (tmp_path / path).open("a", encoding="utf-8") as file:
            file.write(f"\n{code}")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests" / "support")}
    subprocess.run([sys.executable, "-c", EXAMPLE_CHECK], cwd=tmp_path, env=environment, check=True)
