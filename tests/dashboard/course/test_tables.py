"""A teacher's tables: from the command line, from a course file, and copied from an upload."""

import io

import pandas as pd
import pytest
from own_tables import create_patients, create_random_walk, create_stable_table
from page_driver import PageDriver

from core import InputError
from dashboard.course import tables
from dashboard.course.file_format import format_step_template
from dashboard.course.loading import use_data_file
from dashboard.runtime.cache import CACHE
from dashboard.ui.shared_tables import SHARED_TABLES

HEADER = 'format = 2\ntitle = "Mine"\n'
BLOCK = '[[table]]\nkey = "visits"\nfile = "visits.csv"\n'
STEP = format_step_template("a", "All", "/tree?data=visits", [])
PATIENTS = create_patients().to_csv(index=False)
NUMBERS = create_stable_table(row_count=60).drop(columns="date")


@pytest.fixture
def write_file(tmp_path):
    def write_text(name, text):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write_text


def open_upload(name, text, link):
    driver = PageDriver("/data").upload_table(name, text)
    return driver.open(f"{link}&data=upload&file={driver.query['file']}")


def copy_step(driver):
    driver.app.session_state["try_this"] = driver.app.session_state["copy_step"] = True
    return driver.run().app.code[0].value + "\n"


def reveal_step(step):
    return PageDriver(f"/course?step={step.key}").click("guess_1_0")


def list_texts(driver):
    return [text.value for text in driver.app.text]


@pytest.mark.parametrize("split", ["", "&split=random"])
def test_shared_table_gives_results_and_safeguards_of_upload(write_file, split):
    frame = create_patients().assign(diagnosis=lambda rows: rows.label + "!")
    text = frame[["patient_id", "height", "pulse", "diagnosis", "label"]].to_csv(index=False)
    use_data_file(write_file("visits.csv", text))
    shared = PageDriver(f"/tree?data=visits{split}")
    uploaded = open_upload("visits.csv", text, f"/tree?{split}")
    assert shared.exact_values == uploaded.exact_values
    assert list_texts(shared) == list_texts(uploaded)
    assert any("Such features are left out" in text for text in list_texts(shared))
    assert "disable_leak" in {button.key for button in uploaded.app.button}
    assert "disable_leak" not in {button.key for button in shared.app.button}
    shared.assert_valid_content()


def test_results_are_cached_once_within_built_in_limits(write_file):
    use_data_file(write_file("visits.csv", PATIENTS))
    link, upload_bytes = "/forest?data=visits&n_estimators=3", CACHE.count_bytes(uploaded=True)
    first = PageDriver(link)
    second = PageDriver(link)
    assert set(second.page.workload.lease.entries) <= set(first.page.workload.lease.entries)
    assert CACHE.count_bytes(uploaded=True) <= upload_bytes
    assert not any(entry.upload for entry in second.page.workload.lease.entries)
    second.assert_script_matches_cards()


def test_second_file_is_read_like_shared_table_despite_own_upload(write_file):
    text = NUMBERS.assign(a=NUMBERS.a.mask(NUMBERS.index < 9, 77)).to_csv(index=False)
    declaration = tables.TableDeclaration("t", "t.csv", missing="77")
    tables.share_declared_table(declaration, write_file("t.csv", text).parent)
    driver = PageDriver("/data").upload_table("own.csv", PATIENTS)
    driver.open("/forest?data=t&view=predict&n_estimators=3")
    driver.upload_table("more.csv", "a,b\n77,1\n,1\n")
    coded, blank = pd.read_csv(io.BytesIO(driver.download("Predictions CSV"))).iloc[:, -1]
    assert (driver.query["rows"], coded) == ("file", blank)


def test_menu_lists_table_only_where_its_target_fits(write_file):
    use_data_file(write_file("visits.csv", PATIENTS))
    use_data_file(write_file("<b>*x*.csv", NUMBERS.to_csv(index=False)))
    options = PageDriver("/").app.selectbox(key="data").options
    assert [each for each in options if "Class table" in each] == ["Class table: <b>*x*.csv"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Week 3.CSV", "week_3"), ("iris.csv", "iris_table"), ("心臓.txt", "心臓")],
)
def test_key_depends_only_on_file_name(write_file, capsys, name, expected):
    use_data_file(write_file(name, NUMBERS.to_csv(index=False)))
    assert list(SHARED_TABLES) == [expected]
    assert f"data={expected} in links.\n  Target: “y”. Rows: 60." in capsys.readouterr().err


def test_different_files_cannot_share_key(write_file):
    use_data_file(write_file("visits.csv", PATIENTS))
    with pytest.raises(InputError, match="Another table has the key “visits”"):
        use_data_file(write_file("old/visits.csv", NUMBERS.to_csv(index=False)))


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("MAX_TABLE_COUNT", "tables at most"),
        ("MAX_BYTES", "MB at most"),
        ("MAX_TOTAL_BYTES", "all"),
    ],
)
def test_table_beyond_limit_is_refused(write_file, monkeypatch, limit, expected):
    monkeypatch.setattr(tables, limit, 0)
    with pytest.raises(InputError, match=expected):
        use_data_file(write_file("visits.csv", PATIENTS))
    assert not SHARED_TABLES


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('target = "lable"', "no column “lable”. Did you mean “label”"),
        ('features = ["zzz"]', "no column “zzz”. It has “patient_id”"),
        ('features = "pulse"', "“features” must be a list"),
        ("features = []", "at least one feature"),
        ('target = "label"\nfeatures = ["label"]', "is the target"),
        ('target = "label"\ntask = "regression"', "label"),
        ('split = "time"', "No column of the table allows"),
        ('split = "group"\nsplit_column = "label"', "must be one of these: patient_id"),
        ('split_column = "patient_id"', "needs split"),
        ('separator = ";"', '“separator” must be .*"semicolon"'),
        ('targt = "label"', "Did you mean “target”"),
    ],
)
def test_error_names_its_table(load_course, write_file, fields, expected):
    write_file("visits.csv", PATIENTS)
    with pytest.raises(InputError, match=f"^Table 1 .“visits”.*{expected}"):
        load_course(f"{HEADER}{BLOCK}{fields}\n{STEP}")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("format = 2", "format = 1", "must start with “format = 2”"),
        ("[[table]]", "[table]", r"Line 3 has “\[table]”"),
        ('key = "visits"', 'key = "iris"', "Built-in data have that key"),
        ('key = "visits"', 'key = "Visits"', "small letters"),
        ("visits.csv", "other.csv", "no file at"),
        ("/tree?", "/?", "Step 1 .* no data “visits”"),
    ],
)
def test_invalid_declaration_is_refused(load_course, write_file, old, new, expected):
    write_file("visits.csv", PATIENTS)
    with pytest.raises(InputError, match=expected):
        load_course((HEADER + BLOCK + STEP).replace(old, new))


@pytest.mark.parametrize("file", ["../visits.csv", "{directory}/visits.csv", "link.csv"])
def test_path_outside_course_directory_is_refused(write_file, tmp_path, file):
    target = write_file("visits.csv", PATIENTS)
    (directory := tmp_path / "course").mkdir()
    (directory / "link.csv").symlink_to(target)
    declaration = tables.TableDeclaration("visits", file.format(directory=tmp_path))
    with pytest.raises(InputError, match="stays within"):
        tables.share_declared_table(declaration, directory)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        (PATIENTS, "target=3&features=1,2&split=random&keep_repeats=true"),
        (create_random_walk(row_count=60).to_csv(index=False), "test_size=0.3"),
        (
            NUMBERS.round()
            .rename(columns={"a": 'a"\\b 😀'})
            .to_csv(index=False, sep=";", decimal=","),
            "separator=semicolon&decimal=comma&header_row=1&missing=-1&missing_in=1&as_text=2",
        ),
    ],
    ids=["problem", "time_split", "reading"],
)
def test_copied_upload_loads_with_same_results(load_course, write_file, text, query):
    lesson = open_upload("my table.csv", text, f"/forest?n_estimators=3&{query}")
    assert not lesson.page.settings.rejected
    write_file("my table.csv", text)
    course = load_course(HEADER + copy_step(lesson) + copy_step(lesson))
    assert len(SHARED_TABLES) == 1
    assert lesson.exact_values
    assert reveal_step(course.steps[0]).exact_values == lesson.exact_values


def test_steps_copied_with_different_targets_get_different_tables(load_course, write_file):
    text = write_file("t.csv", NUMBERS.to_csv(index=False)).read_text()
    steps = [copy_step(open_upload("t.csv", text, f"/tree?target={number}")) for number in (1, 3)]
    load_course(HEADER + "".join(steps))
    assert [table.suggestion.target for table in SHARED_TABLES.values()] == [1, 3]
    assert len({table.title for table in SHARED_TABLES.values()}) == 2


@pytest.mark.parametrize("keeps_data_option", [True, False])
def test_step_copied_from_shared_table_loads(load_course, write_file, keeps_data_option):
    use_data_file(write_file("visits.csv", PATIENTS))
    lesson = PageDriver("/tree?data=visits&split=random")
    text = copy_step(lesson)
    if not keeps_data_option:
        SHARED_TABLES.clear()
    assert reveal_step(load_course(HEADER + text).steps[0]).cards == lesson.cards
