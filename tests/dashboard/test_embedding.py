"""`dashboard.render_lesson` in a plain Streamlit script."""

import pytest
from streamlit.testing.v1 import AppTest

import dashboard

SCRIPT = """
import streamlit as st
import dashboard

n_estimators = st.number_input("Members", value=3, key="n_estimators")
if st.toggle("Show", True, key="view"):
    dashboard.render_lesson("bagging", key="optional", n_estimators=2)
for _ in range(2):
    dashboard.render_lesson("bagging", n_estimators=n_estimators, bootstrap=False)
"""
ARGUMENTS = {"n_estimators": "3", "bootstrap": "false"}
HOST_QUERY = {"n_estimators": "7", "present": "true"}


def get_links(app):
    assert not app.exception
    pages = app.session_state["fv_session"].pages
    return [pages[f"-bagging-{index}"].link for index in (1, 2)]


@pytest.fixture
def app():
    app = AppTest.from_string(SCRIPT, default_timeout=300)
    app.query_params.update(HOST_QUERY)
    return app.run()


def test_identical_calls_keep_separate_settings_and_leave_query_unchanged(app):
    assert len(app.metric) == 9
    app.selectbox(key="data-bagging-2").set_value("circles").run()
    app.toggle(key="view").set_value(False).run()
    assert get_links(app) == [ARGUMENTS, ARGUMENTS | {"data": "circles"}]
    app.button(key="reset-bagging-2").click().run()
    assert get_links(app) == [ARGUMENTS, ARGUMENTS]
    assert dict(app.query_params) == HOST_QUERY


def test_changed_arguments_are_applied(app):
    app.number_input(key="n_estimators").set_value(4).run()
    assert get_links(app) == [ARGUMENTS | {"n_estimators": "4"}] * 2


@pytest.mark.parametrize("name", ["Bagging", "course", ""])
def test_unknown_lesson_error_lists_lessons(name):
    with pytest.raises(ValueError, match=f"name={name!r}.*regression, tree"):
        dashboard.render_lesson(name)
