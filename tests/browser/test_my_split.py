"""The cut of "My split" follows the pointer."""

import pytest


def test_dragged_cut_updates_gain_and_can_be_kept(navigate):
    tab = navigate("/tree?view=my_split")
    x, y = tab.page.evaluate("""() => {
      const { data } = document.querySelector('.js-plotly-plot');
      const ring = data.find((trace) => trace.marker?.size === 20);
      return [ring.x[0], ring.y[0]];
    }""")
    tab.drag(tab.get_chart_position(x, y), tab.get_chart_position(-0.24, y + 0.5))
    tab.page.wait_for_url("**threshold=**")
    threshold = tab.wait_until_settled().query["threshold"]
    assert float(threshold) == pytest.approx(-0.24, abs=0.03)
    assert tab.get_cards()["Gain"] == "0.259"
    tab.click_button("Keep, go to no")
    assert tab.wait_until_settled(cuts=f"_0_{threshold}").get_cards()["Impurity before"] == "0.337"
