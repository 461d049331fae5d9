"""The question "What will be predicted?", on the table page and in the lessons."""

import pytest
from own_tables import create_patients, create_random_walk, create_shops
from page_driver import PageDriver


def upload_table(table):
    return PageDriver("/data").upload_table("t.csv", table.to_csv(index=False))


def get_text(driver):
    return " ".join(element.value for element in driver.app.text)


def open_lesson(driver, link):
    query = "&".join(f"{name}={value}" for name, value in driver.query.items())
    return driver.open(f"{link}&data=upload&{query}")


def test_series_shows_both_scores_and_tested_rows():
    driver = upload_table(create_random_walk())
    scores = driver.exact_values
    assert scores["R² on later dates"] < 0.1 < 0.8 < scores["R² on shuffled rows"]
    assert "Out-of-bag scores ignore time" in get_text(driver)
    train, test = driver.content.charts[0].figure["data"]
    assert train["x"].max() < test["x"].min()

    driver.run(driver.app.selectbox(key="split").set_value("random"))
    assert driver.query["split"] == "random"
    assert driver.exact_values == scores
    train, test = driver.content.charts[0].figure["data"]
    assert train["x"].max() > test["x"].min()
    assert "far too good for later dates" in get_text(open_lesson(driver, "/regression?"))


def test_offered_group_split_reaches_link():
    driver = upload_table(create_shops())
    assert "If rows belong together by “shop”" in get_text(driver)
    driver.run(driver.app.selectbox(key="split").set_value("group"))
    assert driver.query["split"] == "group"
    assert driver.exact_values["R² on new groups"] < 0.1


@pytest.mark.parametrize(
    ("table", "link"),
    [
        (create_random_walk(), "/regression?view=splits&n_splits=10"),
        (create_patients(is_text=True), "/bagging?n_estimators=5&max_samples=77"),
        (create_shops(), "/regression?view=splits&n_splits=10&feature=x2.mean1"),
        (create_shops(), "/tree?max_depth=3"),
        (create_random_walk(), "/compare?n_estimators=3&n_splits=3&max_samples=140"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_script_matches_cards(table, link):
    driver = open_lesson(upload_table(table), link)
    assert not driver.page.settings.rejected
    driver.assert_valid_content()
    driver.assert_script_matches_cards()


def test_builtin_series_has_no_seed_until_shuffled():
    driver = PageDriver("/regression?data=prices")
    assert "new_split" not in [button.key for button in driver.app.button]
    assert "Split seed" not in driver.content.settings
    assert driver.update(split="random").click("new_split").query["split_seed"] == "667"


def test_builtin_groups_qualify_oob_score_in_present():
    driver = PageDriver(
        "/forest?data=patients&n_estimators=20&present=true", run_deferred_jobs=False
    )
    scores = driver.exact_values
    assert scores["Test accuracy"] < 0.7 < 0.9 < scores["OOB accuracy"]
    assert "Out-of-bag scores ignore groups" in get_text(driver)
    assert driver.update(split="random").exact_values["Test accuracy"] > 0.85


def test_score_axis_reaches_forecast_far_below_zero():
    driver = PageDriver("/forest?data=prices&n_estimators=5&view=curves", run_deferred_jobs=False)
    low = driver.content.charts[1].figure["layout"]["yaxis"]["range"][0]
    assert low < driver.exact_values["Test R²"] < -1


@pytest.mark.usefixtures("few_splits")
def test_link_restores_twenty_categories():
    driver = open_lesson(upload_table(create_shops()), "/forest?n_estimators=5&max_categories=20")
    assert driver.exact_values["Test R²"] < 0.7
    driver.assert_script_matches_cards()
