"""A browser may mount a widget on any run, so each run must carry the widget's value."""

from page_driver import PageDriver


def test_later_run_sends_current_value_as_widget_default():
    app = PageDriver("/bagging?view=errors&estimator=linear&n_estimators=2").run().app
    learner, view = app.selectbox(key="estimator").proto, app.segmented_control(key="view").proto
    assert not learner.set_value
    assert learner.options[learner.default] == "Logistic regression"
    assert view.options[view.default[0]].content == "Errors"
