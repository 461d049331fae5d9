"""Encoding detection and the `encoding` option."""

import pytest

from core.data.reading import ENCODINGS, read_table
from core.data.reading.decoding import decode

WESTERN_CSV = "ville,température\nOrléans,12\nBesançon,9\nNîmes,17\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, WESTERN_CSV) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("gb18030", "城市,温度\n北京市,12\n上海市,19\n广州市,27\n"),
        ("big5hkscs", "城市,溫度\n臺北市,22\n高雄市,29\n新竹縣,27\n"),
        ("cp1251", "площадь,район,цена\n50,Центральный,5\n62,Северный,4\n71,Южный,6\n"),
        ("cp932", "面積,地区,価格\n50,新宿区,5\n62,さいたま市,4\n71,横浜市,6\n"),
        ("cp949", "면적,지역,가격\n50,서울,5\n62,부산,4\n71,대구,6\n"),
    ],
)
def test_detects_encoding(encoding, text):
    table = read_table(text.encode(encoding), "t.csv")
    assert (table.encoding, table.is_unicode) == (encoding, "utf" in encoding)
    assert table.frame.to_csv(index=False, float_format="%g", lineterminator="\n") == text


def test_detects_encoding_from_last_byte():
    data = ("n,drink\n" + "1,a long glass of cold water\n" * 10_000 + "2,café").encode("cp1252")
    assert read_table(data, "t.csv").frame["drink"].iloc[-1] == "café"


def test_normalizes_decomposed_accents():
    frame = read_table("n,x\n1,café\n2,cafe\u0301\n".encode(), "t.csv").frame
    assert set(frame["x"]) == {"café"}


@pytest.mark.parametrize("encoding", ["cp1250", "iso8859_16"])
def test_encoding_option_accepts_any_codec(encoding):
    data = "wiek;płeć;miasto\n31;mężczyzna;Łódź\n45;kobieta;Kraków\n".encode(encoding)
    assert not read_table(data, "t.csv").is_unicode
    assert list(read_table(data, "t.csv", encoding=encoding).frame) == ["wiek", "płeć", "miasto"]


def test_listed_encodings_decode_ascii():
    for encoding in ENCODINGS:
        table = read_table("a,b\n1,2".encode(encoding), "t.csv", encoding=encoding)
        assert (list(table.frame), table.is_unicode) == (["a", "b"], True)


def test_encoding_option_overrides_detection():
    assert list(read_table("é,b\n1,2".encode(), "t.csv", encoding="cp1252").frame) == ["Ã©", "b"]


def test_ascii_is_reported_as_utf_8():
    assert decode(b"height,label\n170.5,sick\n162.0,well\n", None)[1] == "utf-8"
