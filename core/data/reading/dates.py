"""Parse dates by rewriting each supported format to ISO 8601."""

import pandas as pd

MONTH_PATTERNS = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?"),
    *("aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
TIME_ZONE_PATTERN = r"(?:Z|[-+]\d\d:?\d\d)"
TIME_PATTERN = rf"[ T]\d\d?:\d\d(?::\d\d(?:\.\d{{1,6}})?)? ?{TIME_ZONE_PATTERN}?"
ISO_PATTERN = rf"[12]\d{{3}}-\d\d?-\d\d?(?:{TIME_PATTERN})?|(?:19|20)\d\d-\d\d"
YEAR_LAST_PATTERN = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b"
CANDIDATE_PATTERN = (
    r"(?i)\d[-/.年]\d\d?[-/.月]\d|^\d{8}$|^\d{4}-\d\d$|(?:"
    + "|".join(MONTH_PATTERNS)
    + r")[-/., ]+\d"
)

# (pattern, replacement) pairs. "m3" is a placeholder for March until the fields are reordered.
NAMED_MONTH_RULES = (
    (r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[., ]+", ""),
    (r"(\d)(?:ST|ND|RD|TH)\b", r"\1"),
    *((rf"\b{name.upper()}\b", f"m{number}") for number, name in enumerate(MONTH_PATTERNS, 1)),
    (r"^m(\d+)[-/., ]+(\d{4})$", r"\2-\1-1"),
    (r"^m(\d+)[-/., ]+(\d\d?)[-/., ]+", r"\2 m\1 "),
    (r"^(\d\d?)[-/., ]+m(\d+)[-/., ]+(\d{4}|\d\d)\b", r"y\3-\2-\1"),
    (r"^y(69|[7-9]\d)-", r"19\1-"),
    (r"^y(\d\d)-", r"20\1-"),
    (r"^y|m", ""),
)
NUMERIC_RULES = (
    (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),  # Only reached if the column type is set to date.
    (r"^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", r"\1-\2-\3"),
    # With dots, a two-digit year requires zero padding (01.02.24): 1.2.10 is likely a version.
    (r"^(\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.)(69|[7-9]\d)\b", r"\1y19\2"),
    (r"^(\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.)(\d\d)\b", r"\1y20\2"),
    (r"y|,| UTC$", ""),
    (r"(:\d\d\.\d{6})\d+", r"\1"),
)


def parse_dates(cells: pd.Series, day_first: bool) -> pd.Series:
    """Return datetimes, NaT where invalid. `day_first` resolves dates such as 01/02/2024."""
    dates = _parse_iso(cells)
    candidates = cells[dates.isna()]
    candidates = candidates[candidates.str.contains(CANDIDATE_PATTERN)]
    if candidates.empty:
        return dates
    codes, unique_cells = candidates.factorize()
    text = pd.Series(unique_cells).str.upper()
    has_month_names = text.str.contains("[A-Z]{3}").any()
    order_rule = (YEAR_LAST_PATTERN, r"\3-\2-\1" if day_first else r"\3-\1-\2")
    for pattern, replacement in (
        *(NAMED_MONTH_RULES if has_month_names else ()),
        *NUMERIC_RULES,
        order_rule,
    ):
        text = text.str.replace(pattern, replacement, regex=True)
    result = _parse_iso(text.str.replace(" ?[AP]M$", "", regex=True))
    half_day = pd.Timedelta(hours=12)
    result = result.mask(text.str.endswith("PM") & (result.dt.hour < 12), result + half_day)
    result = result.mask(text.str.endswith("AM") & (result.dt.hour == 12), result - half_day)
    dates.loc[candidates.index] = result.to_numpy()[codes]
    return dates


def is_date(cells: pd.Series) -> pd.Series:
    result = pd.Series(False, cells.index)
    candidates = cells[cells.str.contains(CANDIDATE_PATTERN)]
    for day_first in (True, False):
        if len(candidates):
            result.loc[candidates.index] = parse_dates(candidates, day_first).notna()
            candidates = candidates[~result[candidates.index]]
    return result


def _parse_iso(cells: pd.Series) -> pd.Series:
    iso = cells.where(cells.str.fullmatch(ISO_PATTERN))
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True)
    return dates.dt.tz_localize(None).astype("datetime64[us]")
