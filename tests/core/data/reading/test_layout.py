"""Separators, headers, titles and footnotes."""

import pytest

from core.data.reading import read_table
from core.errors import InputError

CLEAN_CSV = "name,age,height\nAnn,31,1.62\nBo Li,45,1.8\nCy,28,1.75\n"
EXPECTED_COLUMNS = {
    "name": ["Ann", "Bo Li", "Cy"],
    "age": [31, 45, 28],
    "height": [1.62, 1.8, 1.75],
}
DATA_ROWS = CLEAN_CSV.split("\n", 1)[1]


def read_csv_text(text, **options):
    return read_table(text.encode(), "table.csv", **options)


def read_columns(text, **options):
    frame = read_csv_text(text, **options).frame
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


VARIANTS = {
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN_CSV.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": 'name age height\nAnn  31 1,62\n"Bo Li"\t45 1,8 \n Cy 28 1,75',
    "carriage returns": CLEAN_CSV.replace("\n", "\r"),
    "doubled line ends": CLEAN_CSV.replace("\n", "\r\r\n"),
    "spaces around cells": CLEAN_CSV.replace(",", " , "),
    "no-break spaces": CLEAN_CSV.replace(" ", "\xa0"),
    "separator line": "sep=;\r\n" + CLEAN_CSV.replace(",", ";"),
    "title": "Our class, 2024\n\n" + CLEAN_CSV,
    "padded title": "Our class,,\n,,\n" + CLEAN_CSV,
    "title with commas above semicolons": "Ages, heights, names\n" + CLEAN_CSV.replace(",", ";"),
    "export details": "Source,survey\nYear,2024\n\n" + CLEAN_CSV,
    "comments": "# made by a script, version 2\n# seed: 1\n" + CLEAN_CSV,
    "group names": ",body,\n" + CLEAN_CSV,
    "units": "name,age,height\n,years,m\n" + DATA_ROWS,
    "dashes for units": "name,age,height\n,-,-\n" + DATA_ROWS,
    "empty rows": CLEAN_CSV.replace("\nCy", "\n\n,,\n  \nCy") + ",,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN_CSV.splitlines()),
    "separator after data rows only": "name,age,height\n" + DATA_ROWS.replace("\n", ",\n"),
    "repeated header": CLEAN_CSV.replace("Cy", "name,age,height\nCy"),
    "footnote": CLEAN_CSV + "Source: school office, May, 2024\n",
    "padded footnote": CLEAN_CSV + ",,\nHeights were measured in socks,,\n",
    "scattered notes": CLEAN_CSV + "Some,,\n,more words,\n,,here\n",
    "total": CLEAN_CSV + "Total,104,5.17\n",
    "code fence": f"```csv\n{CLEAN_CSV}```\n",
    "markdown": "|name|age|height|\n|---|---|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in DATA_ROWS.splitlines()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_layout_variant_gives_same_table(variant):
    assert read_columns(VARIANTS[variant]) == EXPECTED_COLUMNS


@pytest.mark.parametrize(
    ("variant", "expected_note"),
    [
        ("title", "above the table are left out: 1 (“Our class 2024”)"),
        ("units", "header rows are left out: 2 (“years m”)"),
        ("empty rows", "Empty rows are left out (4 in all)"),
        ("empty columns", "empty columns"),
        ("repeated header", "repeat the header and are left out: 4"),
        ("footnote", "below the table and are left out: 5 (“Source: school office"),
        ("total", "Row 5 is the total"),
    ],
)
def test_notes_dropped_rows_and_columns(variant, expected_note):
    assert expected_note in " ".join(read_csv_text(VARIANTS[variant]).notes)


@pytest.mark.parametrize(
    "last_row",
    [
        "Di,,",
        "Di",
        "Di Wu Of The Hill,,",
        "Alien: Covenant,,",
        ",,\nDi,,",
        ",50,",
        "Di,absent,",
        "Total,7,1.5",
        "#4,30,1.5",
    ],
)
def test_keeps_sparse_or_atypical_last_row(last_row):
    assert len(read_csv_text(CLEAN_CSV + last_row).frame) == 4


def test_keeps_sparse_last_row_above_footnote():
    assert read_columns(CLEAN_CSV + "Di,,\nSource: us,,\n")["name"] == ["Ann", "Bo Li", "Cy", "Di"]


@pytest.mark.parametrize(
    "first_row", ["Di,,", "Di,NA,?", "Di,absent,1.5", "Di,-,-", "Di,old,tall", ",50,"]
)
def test_keeps_sparse_or_atypical_first_row(first_row):
    table = read_csv_text(f"name,age,height\n{first_row}\n{DATA_ROWS}")
    assert (table.header_row, len(table.frame)) == (1, 4)


@pytest.mark.parametrize(
    "first_row", ["Di,absent,absent", "Di,None,unknown", "Di,:,:", "Di,5 p,6 e"]
)
def test_keeps_first_row_without_plain_numbers(first_row):
    rows = "".join(f"p{n},{n},{n}.5\n" for n in range(20))
    assert len(read_csv_text(f"name,age,height\n{first_row}\n{rows}").frame) == 21


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1\n2\n3", {"x": [1, 2, 3]}),
        ("1\n2\n3", {"column 1": [1, 2, 3]}),
        ("body weight\n1,5\n2,25\n3", {"body weight": [1.5, 2.25, 3]}),
        ("Weight, kg\n1.5\n2.5", {"Weight, kg": [1.5, 2.5]}),
        ("full name\nAnn Lee\nBo Li", {"full name": ["Ann Lee", "Bo Li"]}),
        ("name\nLee, Ann\nLi, Bo", {"name": ["Lee, Ann", "Li, Bo"]}),
        ("room\nHall 1\nHall 2", {"room": ["Hall 1", "Hall 2"]}),
        ("colour\nred\nblue\nred", {"colour": ["red", "blue", "red"]}),
        ("colour\n#f00\n#0f0", {"colour": ["#f00", "#0f0"]}),
    ],
)
def test_does_not_split_single_column(text, expected):
    assert read_columns(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n1,5\n2,6", {"x": [1, 2], "y": [5, 6]}),
        ("x y\n1 500\n2 600", {"x": [1, 2], "y": [500, 600]}),
        ("1,5;2,5\n3,5;4,5", {"column 1": [1.5, 3.5], "column 2": [2.5, 4.5]}),
        ("id,tags\n1,2;3\n2,4;5", {"id": [1, 2], "tags": ["2;3", "4;5"]}),
        (
            "room name\tn\nHall 12\t5\nHall 14\t6",
            {"room name": ["Hall 12", "Hall 14"], "n": [5, 6]},
        ),
        (
            '1  2.5\t"a b"\n2  3.5\t"c d e"',
            {"column 1": [1, 2], "column 2": [2.5, 3.5], "column 3": ["a b", "c d e"]},
        ),
        ('a,b\n"one\ntwo, ""3""",1\nx,2', {"a": ['one\ntwo, "3"', "x"], "b": [1, 2]}),
        ("a,b,c\n1,2,3\n4,5\n6,7,8", {"a": [1, 4, 6], "b": [2, 5, 7], "c": [3, None, 8]}),
        ('a\tb\n0.5\t"x\ny"\n1.5\t', {"a": [0.5, 1.5], "b": ["x\ny", None]}),
        ("id n\nid10 1\nid11 NA", {"id": ["id10", "id11"], "n": [1, None]}),
        ("# x y\n1 2\n3 5", {"x": [1, 3], "y": [2, 5]}),
        ('"","x"\n"1",5\n"2",7', {"row index": [1, 2], "x": [5, 7]}),
        ('"x" "y"\n"1" 5 6\n"2" 7 8', {"row index": [1, 2], "x": [5, 7], "y": [6, 8]}),
        ("land,2019,2020\nA,1.5,2\nB,3,4", {"land": ["A", "B"], "2019": [1.5, 3], "2020": [2, 4]}),
        ("0,1\n0.5,0.25\n0.1,0.7", {"0": [0.5, 0.1], "1": [0.25, 0.7]}),
        ("1990,2001\n1985,1999", {"column 1": [1990, 1985], "column 2": [2001, 1999]}),
        ("pet,size\ncat,small\ndog,big", {"pet": ["cat", "dog"], "size": ["small", "big"]}),
        ("e,x\np,x\ne,b", {"column 1": ["e", "p", "e"], "column 2": ["x", "x", "b"]}),
        ("Ann,\nBo,4\nAnn,5", {"column 1": ["Ann", "Bo", "Ann"], "column 2": [None, 4, 5]}),
        ("Report,\n,\nday,sales\n1,2\n3,4", {"day": [1, 3], "sales": [2, 4]}),
        ("Source,us\nYear,2024\n\nx,y\n1,2\n3,4", {"x": [1, 3], "y": [2, 4]}),
    ],
)
def test_detects_separator_and_header_of_small_table(text, expected):
    assert read_columns(text) == expected


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        (
            'Duration,Q1\nTime taken,Hours of sleep\n{"ImportId":"duration"},{"ImportId":"QID1"}',
            "{n}5,{n}",
            ["Duration", "Q1"],
        ),
        (
            "ResponseId,Q1,Q2,Q3\nResponse ID,Hours of sleep,Coffee?,Tea?\n{a},{b},{c},{d}",
            "R_{n},{n},{yes},{yes}",
            ["ResponseId", "Q1", "Q2", "Q3"],
        ),
        (
            "Id,Do you cycle?,Rank these,\n,Response,Bus,Train",
            "{n},{yes},{n},2",
            ["Id", "Do you cycle? Response", "Rank these Bus", "Rank these Train"],
        ),
        (
            "Name,Do you cycle?,Which do you use?,\n,Response,Bus,Train",
            "p{n},{yes},{yes},{yes}",
            ["Name", "Do you cycle? Response", "Which do you use? Bus", "Which do you use? Train"],
        ),
        (
            "Marks\nMaths,,Physics,\nMid,Final,Mid,Final",
            "{n},7,{n},5",
            ["Maths Mid", "Maths Final", "Physics Mid", "Physics Final"],
        ),
        (
            "Pupil,2023,,,2024\n,Maths,,Art,Maths\n,Mid,Final,Mid,Mid",
            "p{n},{n},7,{n},5",
            ["Pupil", "2023 Maths Mid", "2023 Maths Final", "2023 Art Mid", "2024 Maths Mid"],
        ),
        ("name,body,\n,age,height", "p{n},{n},1.5", ["name", "body age", "body height"]),
        (
            "kind\twidth\theight\ndiscrete\tcontinuous\tcontinuous\nclass\t\t",
            "{yes}\t{n}.5\t{n}",
            ["kind", "width", "height"],
        ),
        (
            "width\theight\tkind\nc\tc\td\n\t\tclass",
            "{n}.5\t{n}\t{yes}",
            ["width", "height", "kind"],
        ),
        (
            "Price,Close,High\nTicker,ZZZ,ZZZ\nDate,,",
            "2024-03-{n:02},{n}.5,{n}.75",
            ["Price Date", "Close", "High"],
        ),
        ("land,2020,2021", "L{n},{n} p,{n}", ["land", "2020", "2021"]),
        ("engine size,price", "{n}500 cc,{n}", ["engine size", "price"]),
    ],
)
def test_merges_or_drops_extra_header_rows(header, row, names):
    rows = [row.format(n=n, yes="Yes" if n % 3 else "No") for n in range(1, 21)]
    table = read_csv_text("\n".join([header, *rows]))
    assert (list(table.frame), len(table.frame)) == (names, 20)
    assert table.frame.notna().all(axis=None)


@pytest.mark.parametrize("first_row", ["Di,,", "Di,absent,", ",50,"])
def test_keeps_sparse_first_row_below_units(first_row):
    rows = "".join(f"p{n},{n},{n}.5\n" for n in range(20))
    assert len(read_csv_text(f"name,age,height\n,years,m\n{first_row}\n{rows}").frame) == 21


TEXT_ONLY_CSV = "pet,size\n" + "cat,small\ndog,big\nfish,small\n" * 4


@pytest.mark.parametrize(
    "text", ["Our pets, spring term\n\n" + TEXT_ONLY_CSV, "Pets,spring\n,\n" + TEXT_ONLY_CSV]
)
def test_drops_full_width_title_of_text_table(text):
    assert read_columns(text) == read_columns(TEXT_ONLY_CSV)
    assert "Ambiguous" not in " ".join(read_csv_text(text).notes)


@pytest.mark.parametrize(
    ("text", "row"), [("Our pets, spring term\n" + TEXT_ONLY_CSV, 2), ("A,b\n\nc,d\ne,f\ng,h", 3)]
)
def test_notes_header_that_may_be_title(text, row):
    assert f"choose row {row} as the header" in " ".join(read_csv_text(text).notes)
    assert "Ambiguous" not in " ".join(read_csv_text(text, header_row=row).notes)


@pytest.mark.parametrize(
    "text", [TEXT_ONLY_CSV.replace("\n", "\n\n", 1), TEXT_ONLY_CSV.replace("\n", "\n\n")]
)
def test_keeps_all_text_rows_after_empty_row(text):
    assert read_columns(text) == read_columns(TEXT_ONLY_CSV)


def test_renames_duplicate_header_and_notes_invalid_cell():
    table = read_csv_text("a,a\n1,10.0\n2,OK\n")
    assert list(table.frame) == ["a", "a (2)"]
    assert "“a (2)” (“OK” in row 3)" in " ".join(table.notes)


def test_generated_names_avoid_existing_names():
    names = list(read_csv_text("a,a,a (2),,column 4\n1,2,3,4,5\n5,4,3,2,7").frame)
    assert names == ["a", "a (3)", "a (2)", "column 4 (2)", "column 4"]


@pytest.mark.parametrize("special_text", ["![x](x.png)", "<b>x</b>", "%{y}", "$a$", "=1+1", 'a"b'])
def test_preserves_special_characters(special_text):
    assert read_columns(f"{special_text},n\nplain,1\n{special_text},2\n") == {
        special_text: ["plain", special_text],
        "n": [1, 2],
    }


def test_header_row_counts_all_file_rows():
    text = "sep=,\nTitle\n\n" + CLEAN_CSV
    assert read_csv_text(text).header_row == 4
    assert list(read_csv_text(text, header_row=5).frame) == ["Ann", "31", "1.62"]
    assert read_columns(CLEAN_CSV, header_row=0)["column 1"] == ["name", "Ann", "Bo Li", "Cy"]


def test_separator_option_overrides_detection():
    assert read_columns("a;b,c\n1;2,3", separator=",") == {"a;b": ["1;2"], "c": [3]}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (CLEAN_CSV + "Wu, Di,50,1.7\nEd,20,1.6", "Row 5 has 4 cells where the table has 3"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n1 1 1", "Row 3 has 2 cells where the table has 3"),
        (CLEAN_CSV.replace("Bo", '"Bo'), "Row 3 has a quote mark"),
        ("name,age\n", "no rows of data"),
        (",,\n\n", "every cell is empty"),
        ('[{"a": 1}, {"a": 2}]', "JSON"),
        ("<html><table><tr>", "web page"),
    ],
)
def test_malformed_table_error_names_cause(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_csv_text(text)
