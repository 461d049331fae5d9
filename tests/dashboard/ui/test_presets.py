from unittest import mock

from page_driver import PageDriver
from streamlit.testing.v1 import AppTest

from dashboard.ui import evidence_view


def render_embedded_lesson():
    import math
    from unittest import mock

    from dashboard import render_lesson
    from dashboard.ui import runner

    with mock.patch.object(runner, "COMPLETE_RESULT_TIMEOUT_SECONDS", math.inf):
        render_lesson("bagging", key="a", data="iris", n_estimators=2)


def test_preset_works_in_embedded_lesson():
    app = AppTest.from_function(render_embedded_lesson, default_timeout=60).run()
    app.button(key="helps-bagging-key-a").click().run()
    assert app.selectbox(key="data-bagging-key-a").value == "noisy_moons"
    assert not app.query_params
    app.button(key="reset-bagging-key-a").click().run()
    assert app.selectbox(key="data-bagging-key-a").value == "iris"


def test_compare_link_keeps_data_and_its_settings():
    with mock.patch.object(evidence_view, "render_page_link") as render_link:
        PageDriver("/bagging?noise=0.1&split_seed=3&n_estimators=2")
    assert render_link.call_args.kwargs == {"data": "moons", "noise": "0.1", "split_seed": "3"}
