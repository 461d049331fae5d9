"""Each view's script prints its cards, and its tables hold what its charts show."""

import pytest
from page_driver import PageDriver

from dashboard.common.export.tables import create_curves_table

VIEWS = ["line", "by_hand", "r2", "my_line", "outlier", "splits", "coefficients"]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "query",
    [
        "edits=move_3_6_40,add_491_4_45,remove_7&unit=$&outlier=9000&least_squares=true",
        "data=penguin_mass&feature=sex.2&per=unit&plot=residuals&points=0,3,2,1,4,5,6,6,8,4,10,3",
        "data=anscombe_3&all_rows=false&test_size=0.3&slope=0.5&residuals=squares",
    ],
)
def test_script_prints_cards_and_every_chart_has_a_table(view, query):
    driver = PageDriver(f"/?view={view}&n_splits=12&{query}")
    assert not driver.page.settings.rejected
    driver.assert_valid_content()
    driver.assert_script_matches_cards()
    charts = driver.content.charts
    assert set(create_curves_table(charts)["chart"]) == {chart.title for chart in charts}
    assert driver.download("Script").count(b"# %% ") >= 3
