"""Convert Weka's ARFF format to CSV, preserving line numbers."""

import csv
import io
import re
from itertools import islice, takewhile

from scipy.io.arff import loadarff

from core.data.reading.errors import NoTableError
from core.data.reading.grid import MAX_SHEET_ROWS, iter_lines
from core.data.reading.limits import check_size

ARFF_START = re.compile(r"(?:\s|%.*)*+@relation\s", re.IGNORECASE)
ERROR_MESSAGE = "This ARFF file is damaged, sparse or relational. Save it from Weka as CSV."
# SciPy rejects string attributes, most date formats and non-ASCII labels. It therefore parses
# only a simplified header, and the data rows go through the CSV reader.
HEADER_REWRITE_RULES = (
    ('"', "'"),
    (r"\{.*", " {a,b}"),
    (r"(?i)\s(string|date(\s+'?[ydMH]{2}.*)?)$", " real"),
)


def convert_arff_to_csv(text: str) -> tuple[str, int, list[int]]:
    """Return (CSV text, header row number, 1-based numbers of the nominal columns)."""
    data = re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1)[1:]
    if not data or re.search(r"(?m)^ *\{\d+ ", data[0]):
        raise NoTableError(ERROR_MESSAGE)
    lines = (
        re.sub("^%.*", "", line.strip()) for line in islice(iter_lines(text), MAX_SHEET_ROWS + 2)
    )
    header = list(takewhile(lambda line: not line.lower().startswith("@data"), lines))
    check_size(0, sum(line.lower().startswith("@attribute") for line in header))
    for pattern, replacement in HEADER_REWRITE_RULES:
        header = [re.sub(pattern, replacement, line) for line in header]
    rows = csv.reader(
        lines,
        delimiter=next((separator for separator in ",\t" if separator in data[0]), " "),
        quotechar='"' if re.search(r'(?m)(^|, ?)"', data[0]) else "'",
        escapechar="\\",
        skipinitialspace=True,
    )
    file = io.TextIOWrapper(buffer := io.BytesIO(), "utf-8", newline="", write_through=True)
    field_size_limit = csv.field_size_limit()
    try:
        _, attributes = loadarff(io.StringIO("\n".join([*header, "@data"])))
        csv.writer(file).writerows([*[()] * len(header), [n.strip("'") for n in attributes]])
        csv.writer(file).writerows(rows)
    except (OSError, ValueError, StopIteration, csv.Error) as error:
        raise NoTableError(ERROR_MESSAGE) from error
    finally:
        csv.field_size_limit(field_size_limit)  # SciPy raises this limit process-wide.
    if "relational" in attributes.types():
        raise NoTableError(ERROR_MESSAGE)
    nominal_columns = [
        number
        for number, attribute_type in enumerate(attributes.types(), 1)
        if attribute_type == "nominal"
    ]
    return buffer.getvalue().decode(), len(header) + 1, nominal_columns
