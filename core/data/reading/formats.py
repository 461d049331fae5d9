"""Detect a file's format from its content, and extract a table from a zip or gzip archive."""

import gzip
import io
import lzma
import re
import zipfile
import zlib

from core.data.reading import limits
from core.data.reading.errors import NoTableError
from core.data.reading.formatting import format_list, quote_text

ZIP_SIGNATURE, GZIP_SIGNATURE, OLE_SIGNATURE = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
# Signature patterns by format name.
UNSUPPORTED_FORMATS = {
    "PDF": rb"%PDF",
    "RTF": rb"\{\\rtf",
    "JSON": rb'(\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[',
    "HTML (a web page)": rb"(?i)<(!doctype|html|head|meta|table)",
    "XML": rb"<\?xml",
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "Parquet": rb"PAR1\x15",
    "Feather": rb"ARROW1\0",
    "SQLite": rb"SQLite format 3",
    "HDF5": rb"\x89HDF",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[q-s][\x01\x02]\x01\0",
    "SAS": rb"\0{12}\xc2\xea\x81|HEADER RECORD\*{7}",
    "R data": rb"RD[AX][23]\n|X\n\0\0",
    "MATLAB": rb"MATLAB \d\.\d MAT",
    "NumPy": rb"\x93NUMPY",
    "pickle": rb"\x80[\x02-\x05]",
}
UNSUPPORTED_ARCHIVES = {
    "7z": rb"7z\xbc\xaf",
    "RAR": rb"Rar!\x1a",
    "bzip2": rb"BZh\d1AY",
    "xz": rb"\xfd7zXZ",
    "Zstandard": rb"\(\xb5/\xfd",
    "tar": rb"(?s).{257}ustar[\0 ]",
}
# Zip-based documents are identified by the path of one member.
WORKBOOK_PART_PATTERN = r"xl/workbook\.\w+|content\.xml"
UNSUPPORTED_DOCUMENTS = {"Word": "word/", "PowerPoint": "ppt/", "Apple Numbers": r"Index/.*\.iwa"}
TABLE_FILENAME_PATTERN = r"(?i)\.(csv|tsv|data|arff|xlsx?|ods)$"
UNPACKING_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, ValueError, RuntimeError),
)


def unpack_file(data: bytes, name: str) -> tuple[bytes, bool]:
    """Return (the table's bytes, whether they are a workbook)."""
    try:
        if data.startswith(GZIP_SIGNATURE):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_BYTES + 1)
        elif data.startswith(ZIP_SIGNATURE) and not _is_workbook(data, name):
            data = _extract_single_table(zipfile.ZipFile(io.BytesIO(data)), name)
        limits.check_bytes(data, name)
        is_workbook = _is_workbook(data, name)
    except NoTableError:
        raise
    except UNPACKING_ERRORS as error:
        raise NoTableError(
            f"{quote_text(name)} is damaged or has a password. Save the table again, as CSV."
        ) from error
    prefix = data[:1000].removeprefix(b"\xef\xbb\xbf")
    for format_name, pattern in (
        UNSUPPORTED_ARCHIVES | {"zip": ZIP_SIGNATURE, "gzip": GZIP_SIGNATURE}
    ).items():
        if re.match(pattern, prefix) and not is_workbook:
            raise NoTableError(
                f"The table is packed in a {format_name} archive. "
                "Unpack it, and bring the table alone."
            )
    reject_unsupported_formats(prefix, name)
    return data, is_workbook


def reject_unsupported_formats(prefix: bytes, name: str) -> None:
    for format_name, pattern in UNSUPPORTED_FORMATS.items():
        if re.match(pattern, prefix.lstrip()):
            raise _create_format_error(format_name, name)


def _create_format_error(format_name: str, name: str) -> NoTableError:
    return NoTableError(
        f"{quote_text(name)} is in the {format_name} format, which is not read here. "
        "Save the table as CSV or .xlsx."
    )


def _is_workbook(data: bytes, name: str) -> bool:
    if data.startswith(OLE_SIGNATURE):
        has_part = {part: part.encode("utf-16-le") in data for part in ("Workbook", "WordDocument")}
        if has_part["WordDocument"] and not has_part["Workbook"]:
            raise _create_format_error("Word", name)
    if not data.startswith(ZIP_SIGNATURE):
        return data.startswith(OLE_SIGNATURE)
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if b"opendocument.text" in data[:100]:
        raise _create_format_error("OpenDocument text", name)
    if not any(re.fullmatch(WORKBOOK_PART_PATTERN, part.filename, re.IGNORECASE) for part in parts):
        for format_name, pattern in UNSUPPORTED_DOCUMENTS.items():
            if any(re.match(pattern, part.filename) for part in parts):
                raise _create_format_error(format_name, name)
        return False
    if sum(part.file_size for part in parts) > limits.MAX_UNPACKED_BYTES:
        raise NoTableError(
            f"The workbook unpacks to more than {limits.MAX_UNPACKED_BYTES // limits.MEGABYTE} MB. "
            "Save just the table as CSV."
        )
    return True


def _extract_single_table(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return the only table's bytes, ignoring directories, hidden files and other file types."""
    files = [path for path in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]+$", path)]
    tables = [path for path in files if re.search(TABLE_FILENAME_PATTERN, path)] or files
    if len(tables) > 1:
        raise NoTableError(
            f"{quote_text(name)} holds several files: {format_list(map(quote_text, tables))}. "
            "Unpack it, and bring one table."
        )
    if not tables:
        return b""
    # zipfile does not bound the output size of the other compression methods.
    if archive.getinfo(tables[0]).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NoTableError(f"{quote_text(name)} is packed in an unusual way. Unpack it first.")
    return archive.open(tables[0]).read(limits.MAX_BYTES + 1)
