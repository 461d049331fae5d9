"""What was done to a table to keep its scores honest, and what the user is asked about it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from core.data.predictors import MAX_GROUP_SIZE
from core.data.reading.formatting import format_list, quote_text
from core.data.upload import (
    ParsedUpload,
    Suggestion,
    TableSettings,
    get_column_name,
    resolve_features,
)

MAX_REASONS = 4
# By safeguard kind: (message when disabled, message when enabled).
MESSAGES = {
    "repeats": (
        "Repeated rows are kept ({} in all). A test row may then be a training row too, which "
        "makes the scores too good.",
        "Apart from any id, rows repeat far more often than chance explains, so each counts once "
        "({} are left out). Otherwise a model could be tested on rows that it has learnt.",
    ),
    "codes": (
        "A value that looks like a code for missing counts as a number in {}.",
        "A value far from all the others is taken as a code for missing in {}.",
    ),
    "possible_codes": (
        "A value lies far from all the others in {}. It counts as a number. Does it mean missing?",
        "As you chose, a value far from all the others is taken as missing in {}.",
    ),
    "spellings": (
        "Labels that differ only in capitals or spaces are kept apart in {}.",
        "Labels that differ only in capitals or spaces count as one in {}.",
    ),
    "leak": (
        "{} With such a feature, the scores do not show how well the target can be predicted.",
        "{} Such features are left out.",
    ),
    "id": (
        "{} Such a feature can make the scores too good if the rows are sorted.",
        "{} Such features are left out.",
    ),
    "possible_id": (
        "{} It is kept as a feature. An id can make the scores too good.",
        "{} It is left out.",
    ),
    "perfect": (
        "On shuffled rows, {target} can be predicted almost perfectly from {names} alone. "
        "Would that be known before the target is?",
        "Left out: {names}. On shuffled rows, that alone predicts {target} almost perfectly.",
    ),
}
PARTIAL_LEAK_MESSAGE = "{} Still left out: {}."
NUMBERS_MESSAGE = (
    "Most cells are numbers in {}, but some are words, so all are read as text. "
    "Read as numbers, the words count as missing."
)


@dataclass(frozen=True)
class Safeguard:
    """A measure against wrong scores that applies to this table, or is offered for it."""

    kind: str  # a key of MESSAGES, or "numbers"
    is_enabled: bool
    message: str
    # The settings with `is_enabled` inverted; None if no feature would remain.
    toggled_settings: TableSettings | None
    # By the name of a term of a formula: the settings with only that term as a feature again.
    term_settings: Mapping[str, TableSettings] = field(default_factory=dict)


def list_safeguards(
    parsed: ParsedUpload, suggestion: Suggestion, settings: TableSettings
) -> tuple[Safeguard, ...]:
    features = resolve_features(suggestion, settings)
    used_names = [get_column_name(parsed, number) for number in (suggestion.target, *features)]
    return (
        *_iter_cleaning_safeguards(parsed, used_names, settings),
        *_iter_number_safeguards(parsed, settings),
        *_iter_leak_safeguards(parsed, suggestion, settings),
        *_iter_identifier_safeguards(suggestion, settings),
        *_iter_predictor_safeguards(parsed, suggestion, settings),
    )


def _iter_cleaning_safeguards(
    parsed: ParsedUpload, used_names: list[str], settings: TableSettings
) -> Iterator[Safeguard]:
    def format_codes(codes: Mapping[str, float]) -> str:
        return format_list(f"{quote_text(n)} ({codes[n]:.0f})" for n in used_names if n in codes)

    examples = {
        name: next(iter(variants.items())) for name, variants in parsed.spelling_variants.items()
    }
    details = {
        "repeats": f"{parsed.is_duplicate.sum():,}" if parsed.is_duplicate.any() else "",
        "codes": format_codes(parsed.missing_codes),
        "spellings": format_list(
            f"{quote_text(n)} ({format_list(map(quote_text, examples[n]))})"
            for n in used_names
            if n in examples
        ),
    }
    for kind, detail in details.items():
        if detail:
            is_enabled = not getattr(settings, f"keep_{kind}")
            toggled = replace(settings, **{f"keep_{kind}": is_enabled})  # type: ignore[arg-type]
            yield Safeguard(kind, is_enabled, MESSAGES[kind][is_enabled].format(detail), toggled)
    if detail := format_codes(parsed.possible_codes):
        message = MESSAGES["possible_codes"][settings.all_codes].format(detail)
        toggled = replace(settings, all_codes=not settings.all_codes)
        yield Safeguard("possible_codes", settings.all_codes, message, toggled)


def _iter_number_safeguards(parsed: ParsedUpload, settings: TableSettings) -> Iterator[Safeguard]:
    names = parsed.table.mostly_numeric_columns
    if numbers := [number for number, name in parsed.column_names.items() if name in names]:
        message = NUMBERS_MESSAGE.format(format_list(map(quote_text, names)))
        toggled = replace(settings, as_number=(*settings.as_number, *numbers))
        yield Safeguard("numbers", False, message, toggled)


def _iter_leak_safeguards(
    parsed: ParsedUpload, suggestion: Suggestion, settings: TableSettings
) -> Iterator[Safeguard]:
    """A formula leaks only while all of its terms are features."""
    features = resolve_features(suggestion, settings)
    groups: dict[str, list[int]] = {}  # by reason
    for number, issue in suggestion.issues.items():
        if issue.kind == "leak":
            groups.setdefault(issue.message, []).append(number)
    included = {reason: group for reason, group in groups.items() if {*group} <= {*features}}
    if blocked := {reason: group for reason, group in groups.items() if reason not in included}:
        excluded = [n for group in blocked.values() for n in group if n not in features]
        message = MESSAGES["leak"][True].format(_join_reasons(blocked))
        if len(excluded) < sum(map(len, blocked.values())):
            names = _format_names(parsed, excluded)
            message = PARTIAL_LEAK_MESSAGE.format(_join_reasons(blocked), names)
        term_settings = {
            parsed.column_names[number]: replace(settings, features=(*sorted([*features, number]),))
            for group in blocked.values()
            for number in group
            if len(group) > 1 and len(excluded) > 1 and number in excluded
        }
        toggled = _toggle_features(suggestion, settings, excluded)
        yield Safeguard("leak", True, message, toggled, term_settings)
    if included:
        numbers = [number for group in included.values() for number in group]
        message = MESSAGES["leak"][False].format(_join_reasons(included))
        yield Safeguard("leak", False, message, _toggle_features(suggestion, settings, numbers))


def _iter_identifier_safeguards(
    suggestion: Suggestion, settings: TableSettings
) -> Iterator[Safeguard]:
    features = resolve_features(suggestion, settings)
    for kind in ("id", "possible_id"):
        for is_enabled in (True, False):
            reasons = {
                number: issue.message
                for number, issue in suggestion.issues.items()
                if issue.kind == kind and (number in features) != is_enabled
            }
            if reasons:
                message = MESSAGES[kind][is_enabled].format(_join_reasons(reasons.values()))
                toggled = _toggle_features(suggestion, settings, reasons)
                yield Safeguard(kind, is_enabled, message, toggled)


def _iter_predictor_safeguards(
    parsed: ParsedUpload, suggestion: Suggestion, settings: TableSettings
) -> Iterator[Safeguard]:
    """Report the groups that are left out, and the first group that the model still has."""
    features, groups = {*resolve_features(suggestion, settings)}, suggestion.perfect_predictors
    target = quote_text(parsed.column_names[suggestion.target])
    excluded = [number for group in groups if features.isdisjoint(group) for number in group]
    included = next((group for group in groups if features.issuperset(group)), ())
    for is_enabled, numbers in ((True, excluded), (False, included)):
        if numbers:
            names = _format_names(parsed, numbers)
            message = MESSAGES["perfect"][is_enabled].format(target=target, names=names)
            toggled = _toggle_features(suggestion, settings, numbers)
            yield Safeguard("perfect", is_enabled, message, toggled)


def _toggle_features(
    suggestion: Suggestion, settings: TableSettings, numbers: Iterable[int]
) -> TableSettings | None:
    features = tuple(sorted({*resolve_features(suggestion, settings)} ^ {*numbers}))
    return replace(settings, features=features) if features else None


def _join_reasons(reasons: Iterable[str]) -> str:
    return " ".join(list(reasons)[:MAX_REASONS])


def _format_names(parsed: ParsedUpload, numbers: Iterable[int]) -> str:
    return format_list((quote_text(parsed.column_names[n]) for n in numbers), MAX_GROUP_SIZE)
