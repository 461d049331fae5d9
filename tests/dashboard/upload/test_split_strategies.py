"""Every view and its script follow a time split, a group split and target encoding."""

import pytest
from own_tables import create_patients, create_shops
from table_cases import list_views, open_with_table

from dashboard.pages import list_lessons_for_table

TABLES = {
    "time": (create_shops()[:250:2], 3, 0),
    "group": (create_patients(is_text=True)[:160:2], 4, 2),
}


@pytest.mark.parametrize("strategy", TABLES)
@pytest.mark.usefixtures("few_splits")
def test_each_view_matches_its_script(strategy, subtests):
    table, target, n_classes = TABLES[strategy]
    driver = open_with_table(table)
    query = f"data=upload&file={driver.query['file']}&target={target}&split={strategy}"
    for lesson in list_lessons_for_table(n_classes):
        for view in list_views(lesson):
            with subtests.test(lesson=lesson, view=view):
                driver.open(f"/{lesson}?{query}&view={view}&n_estimators=2&n_splits=3")
                driver.assert_valid_content()
                driver.assert_script_matches_cards()
