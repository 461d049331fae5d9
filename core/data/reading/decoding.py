"""Detect a file's encoding and decode it."""

import chardet

from core.data.reading.errors import NoTableError
from core.errors import InputError

# The common encodings, by the languages that they are used for.
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-8-sig": "Unicode (UTF-8 with a byte-order mark)",
    "utf-16": "Unicode (UTF-16)",
    "cp1256": "Arabic, Persian, Urdu (Windows)",
    "gb18030": "Chinese, Simplified",
    "big5hkscs": "Chinese, Traditional",
    "cp1250": "Czech, Hungarian, Polish, Romanian (Windows)",
    "iso8859-2": "Czech, Hungarian, Polish, Romanian (ISO)",
    "cp1252": "English, French, German, Portuguese, Spanish (Windows)",
    "mac-roman": "English, French, German, Portuguese, Spanish (Mac)",
    "cp850": "English, French, German, Portuguese, Spanish (DOS)",
    "cp1257": "Estonian, Latvian, Lithuanian (Windows)",
    "cp1253": "Greek (Windows)",
    "cp1255": "Hebrew (Windows)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC)",
    "cp949": "Korean",
    "cp1251": "Russian, Ukrainian, Bulgarian (Windows)",
    "koi8-u": "Russian, Ukrainian (KOI8)",
    "cp866": "Russian (DOS)",
    "cp874": "Thai (Windows)",
    "cp1254": "Turkish (Windows)",
    "cp1258": "Vietnamese (Windows)",
}
# A table contains little text, so more candidates increase the misdetection rate.
DETECTABLE_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "big5hkscs"),
    *("cp932", "cp949", "cp1251", "cp1253", "cp1254"),
)


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return (text, encoding). If `encoding` is None, it is detected."""
    if encoding is None:
        # chardet ignores a truncated final character, so it misdetects data that ends in "é".
        padded = data + b"\n\n"
        encoding = chardet.detect(
            padded,
            max_bytes=len(padded),
            prefer_superset=True,
            include_encodings=DETECTABLE_ENCODINGS,
            compat_names=False,
        )["encoding"]
        if encoding == "cp1252" and data.isascii():  # both fit; report the common one
            encoding = "utf-8"
    if encoding is None:
        raise NoTableError(
            "This file is neither text nor a workbook. Save the table as CSV (UTF-8) or .xlsx."
        )
    try:
        return data.decode(encoding).lstrip("\ufeff"), encoding
    except LookupError as error:
        raise InputError(f"There is no text encoding called “{encoding}”.") from error
    except ValueError as error:
        raise InputError(
            f"The file is not {encoding} text. Choose another encoding, or save it as CSV (UTF-8)."
        ) from error
