"""Archives and unsupported file formats."""

import bz2
import gzip
import io
import pickle
import tarfile
import zipfile

import openpyxl
import pandas as pd
import pytest

from core.data.reading import MAX_BYTES, NoTableError, ReadingOptionsError, read_table

CSV = b"a,b\n1,2\n3,4\n"


def make_zip(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def capture_bytes(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def write_workbook(file):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2], [3, 4]):
        book.active.append(row)
    book.save(file)


FRAME = pd.DataFrame({"a": [1, 3], "b": [2, 4]})
ARCHIVES = {
    "gzip": gzip.compress(CSV),
    "zip": make_zip({"t.txt": CSV}),
    "zip from a Mac": make_zip({"d/": "", "d/t.txt": CSV, "__MACOSX/d/._t.txt": "x"}),
    "zip with a README": make_zip({"README.md": "Hello", "t.csv": CSV}),
    "zipped workbook": make_zip({"t.xlsx": capture_bytes(write_workbook)}),
}
REJECTED_FILES = {
    "Unpack it, and bring one": make_zip({"a.csv": CSV, "b.csv": CSV}),
    "is empty": make_zip({"d/": ""}),
    "damaged": gzip.compress(CSV)[:-9],
    "gzip archive": gzip.compress(gzip.compress(CSV)),
    "tar archive": gzip.compress(tarfile.TarInfo("t.csv").tobuf()),
    "bzip2 archive": bz2.compress(CSV),
    "PDF": b"%PDF-1.7\n" + bytes(range(256)),
    "PNG": b"\x89PNG\r\n\x1a\n" + bytes(20),
    "Word": make_zip({"[Content_Types].xml": "", "word/document.xml": ""}),
    "Parquet": capture_bytes(FRAME.to_parquet),
    "Feather": capture_bytes(FRAME.to_feather),
    "Stata": capture_bytes(FRAME.to_stata),
    "pickle": pickle.dumps(FRAME),
    "JSON": FRAME.to_json().encode("utf-16"),
    "sparse": b"@relation r\n@attribute a real\n@attribute b real\n@data\n{0 1, 1 2}\n",
    "ARFF file is damaged": b"@relation r\n@attribute a real\n",
}


@pytest.mark.parametrize("case", ARCHIVES)
def test_reads_single_table_from_archive(case):
    assert read_table(ARCHIVES[case], "t").frame.to_dict() == FRAME.to_dict()


@pytest.mark.parametrize("expected_message", REJECTED_FILES)
def test_unsupported_file_error_names_cause(expected_message):
    with pytest.raises(NoTableError, match=expected_message):
        read_table(REJECTED_FILES[expected_message], "t.csv")


def test_size_limit_applies_after_decompression():
    oversized = bytes(MAX_BYTES + 1)
    for data in (gzip.compress(oversized, 1), make_zip({"t.csv": oversized})):
        with pytest.raises(NoTableError, match="larger than 50 MB"):
            read_table(data, "t")


def test_ragged_table_raises_reading_options_error():
    data = CSV + b"5,6,7\n8,9\n"
    with pytest.raises(ReadingOptionsError, match="Row 4"):
        read_table(data, "t.csv")
    assert len(read_table(data, "t.csv", separator=";").frame) == 4
