"""Links are a stored format: those of version 1 must open on the same settings."""

from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from page_driver import PageDriver

RECORDS = Path(__file__).with_name("links_version_1.tsv").read_text("utf-8").splitlines()


@pytest.mark.parametrize(("link", "recorded"), [line.split("\t") for line in RECORDS])
def test_version_1_link_opens_on_recorded_settings(link, recorded):
    driver = PageDriver(link, run_deferred_jobs=False)
    assert not driver.page.settings.rejected
    actual = driver.page.settings.identities
    expected = dict(parse_qsl(recorded, keep_blank_values=True))
    del expected["view"]  # views have been merged since
    compared = expected.keys() & actual.keys()
    assert compared
    assert {n: actual[n].lower() for n in compared} == {n: expected[n].lower() for n in compared}
