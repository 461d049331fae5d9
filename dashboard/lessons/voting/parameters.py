"""The text forms of `weights` and `ballots`, which each hold several numbers."""

from collections.abc import Sequence

MAX_WEIGHT, DEFAULT_WEIGHT = 5.0, 1.0
DEFAULT_BALLOTS = (99, 49, 49)


def parse_weights(members: Sequence[str], text: str) -> tuple[float, ...]:
    """Return one weight for each of `members`, from "2,3" or from "linear:2,tree:3".

    A link lists weights by position. A session stores them by key, so that they stay with their
    members when `members` changes.
    """
    parts = text.split(",")
    if ":" in text:
        by_key = dict(part.split(":") for part in parts)
        parts = [by_key.get(key, str(DEFAULT_WEIGHT)) for key in members]
    return _validate_numbers(tuple(map(float, parts)), len(members), MAX_WEIGHT)


def format_weights_by_key(members: Sequence[str], weights: Sequence[float]) -> str:
    return ",".join(f"{key}:{weight}" for key, weight in zip(members, weights, strict=True))


def parse_ballots(text: str) -> tuple[int, ...]:
    return _validate_numbers(tuple(map(int, text.split(","))), len(DEFAULT_BALLOTS), 100)


def _validate_numbers[Number: (int, float)](
    values: tuple[Number, ...], count: int, maximum: float
) -> tuple[Number, ...]:
    if len(values) != count or not all(0 <= value <= maximum for value in values):
        raise ValueError(f"expected {count} numbers from 0 to {maximum}, got {values}")
    return values
