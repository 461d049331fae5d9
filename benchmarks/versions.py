"""This tree and the baseline commit, which the benchmarks compare."""

import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scripts.browser_driver import ROOT

BASELINE_COMMIT = "cd8dc5d"


@dataclass(frozen=True)
class Version:
    """A source tree, and the selectors that find the same parts in its pages."""

    name: str
    directory: Path
    charts: str = ".fv-charts"
    unselected_option: str = 'button[aria-checked="false"]'

    @property
    def final_charts(self) -> str:
        return f'{self.charts}[aria-busy="false"]'


CURRENT = Version("this tree", ROOT)


@contextmanager
def unpack_baseline() -> Iterator[Version]:
    archive = subprocess.check_output(["git", "archive", BASELINE_COMMIT], cwd=ROOT)
    with tempfile.TemporaryDirectory() as directory:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(directory, filter="data")
        yield Version(
            BASELINE_COMMIT,
            Path(directory),
            charts=".charts:not(.waiting)",
            unselected_option=".options label:not(:has(:checked))",
        )
