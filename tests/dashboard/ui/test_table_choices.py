"""A change of file, target or reading option loses neither the table nor the user's choices."""

import numpy as np
import pandas as pd
import pytest
from table_cases import (
    COINS,
    NOISE,
    TRENDS,
    encode_table,
    get_link,
    get_notice,
    get_table_session,
    open_with_table,
    set_choices,
)

pytestmark = pytest.mark.usefixtures("few_splits")

ROWS = np.arange(80)
WIDE = TRENDS.assign(depth=np.sin(ROWS).round(3), size=np.cos(ROWS * 7).round(3))


def list_features(driver):
    roles = driver.content.tables["Preview"].loc["Use"]
    return list(roles.index[roles == "feature"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Dear class,\nplease read, and then write.\nWe meet on Monday.\nBest wishes, Ann", "10"),
        ("".join(f"This is line {'x' * n} of a letter{' too' * n}.\n" for n in range(15)), "one"),
        ("".join(f"Well {'o' * n}, it goes on{'!' * n}\n" for n in range(1, 15)), "No column"),
    ],
)
def test_prose_does_not_replace_table(text, cause):
    driver = open_with_table(COINS).upload_table("letter.txt", text)
    assert cause in get_notice(driver)
    assert get_table_session(driver).table.upload.name == "table.csv"


def test_new_target_gets_its_own_leaks_and_keeps_unticked_feature():
    driver = open_with_table(WIDE)
    driver.run(driver.app.multiselect("features").set_value(["1", "2", "3"]))
    driver.run(driver.app.selectbox("target").set_value("3"))
    assert list_features(driver) == ["width", "size"]
    assert list_features(driver.open(get_link(driver))) == ["width", "size"]


def test_codes_keep_binary_target_and_page_asks_for_columns():
    driver = open_with_table(NOISE.assign(glucose=ROWS % 9 - 1, outcome=ROWS % 2))
    set_choices(driver, missing="0, -1")
    assert "“outcome” (one of 2 classes). Features: 3. Rows: 80." in driver.content.conclusion
    assert "Which columns have the codes “0”" in driver.app.warning[0].value
    assert not driver.run(driver.app.multiselect("missing_in").set_value(["3"])).app.warning


def test_code_that_changes_suggested_target_keeps_target():
    marks = np.where(ROWS % 3, (ROWS * 1.5).astype(str), "absent")
    driver = set_choices(open_with_table(NOISE.assign(mark=marks)), missing="absent")
    assert "“change”" in driver.content.conclusion
    assert "“change”" in driver.open(get_link(driver)).content.conclusion


@pytest.mark.parametrize("separator", [",", ";"])
def test_corrected_file_keeps_choices(separator):
    driver = set_choices(open_with_table(WIDE), separator="comma", target=1, features=[4])
    driver.open(get_link(driver)).upload_table(
        "new.csv", WIDE[1:].to_csv(sep=separator, index=False)
    )
    assert "“width” (a number). Features: 1. Rows: 79." in driver.content.conclusion
    assert not get_notice(driver)
    assert driver.upload_table("other.csv", encode_table(COINS)).query.keys() == {"file"}


def test_lesson_names_cause_of_perfect_score():
    flags = pd.DataFrame({"hot": ROWS % 3 == 0, "worn": ROWS % 4 == 0}) * 1
    table = flags.assign(torque=NOISE["width"], failed=flags.max(axis="columns"))
    driver = open_with_table(table).open("/forest?data=upload&n_estimators=15")
    assert driver.exact_values["Test accuracy"] >= 0.9
    assert any("“hot”, “worn” alone" in text.value for text in driver.app.text)
    assert driver.click("enable_perfect").exact_values["Test accuracy"] < 0.8


def test_button_restores_one_term_of_sum():
    driver = open_with_table(WIDE.assign(total=WIDE["width"] + WIDE["depth"]))
    assert list_features(driver.click("restore_term_1")) == ["change", "trend", "depth", "size"]


def test_tiny_target_is_learnt_in_lesson_and_script():
    x = np.arange(1, 61)
    driver = open_with_table(pd.DataFrame({"x": x, "y": (x - 30.3) ** 2 / 900 * 1e-9}))
    assert driver.open("/forest?data=upload&n_estimators=15").exact_values["Test R²"] > 0.97
    driver.assert_script_matches_cards()
    driver.open("/regression?data=upload").assert_script_matches_cards()
