"""Whether a guess is correct. A guess is a choice's index or a number, stored as text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from dashboard.common.cards import Card
from dashboard.course.file_format import Step
from dashboard.ui.settings import parse_finite

NO_GUESS = "-"  # a presenter revealed the result to a class that guessed aloud


def format_answer(step: Step) -> str:
    return step.answer if isinstance(step.answer, str) else f"{step.answer:,.12g}{step.unit}"


def format_guess(step: Step, guess: str) -> str | None:
    """None if `guess` is not a possible guess for `step`."""
    if step.choices:
        return {str(index): choice for index, choice in enumerate(step.choices)}.get(guess)
    with suppress(ValueError):
        return f"{parse_finite(guess):,.12g}{step.unit}"
    return None


def is_percentage(step: Step) -> bool:
    return step.unit == "%" and not isinstance(step.answer, str) and 0 <= step.answer <= 100


def is_correct(step: Step, guess: str, cards: Sequence[Card] = ()) -> bool:
    """A number must round to the answer, or be the answer as one of `cards` prints it."""
    if (text := format_guess(step, guess)) is None:
        return False
    if isinstance(step.answer, str):
        return text == step.answer
    answer, value = _to_decimal(step.answer), _to_decimal(float(guess))
    return _rounds_to(value, answer) or value in _list_printed_answers(step, answer, cards)


def _list_printed_answers(step: Step, answer: Decimal, cards: Sequence[Card]) -> list[Decimal]:
    """A card may print fewer decimals than the answer has, or a share for a percentage."""
    printed = []
    for card in cards:
        match = re.match(r"-?\d+(\.\d+)?", card.value.replace(",", "").replace("−", "-"))
        if match and card.exact is not None:
            scale = 100 if step.unit == "%" else 1
            if _rounds_to(_to_decimal(card.exact) * scale, answer):
                printed.append(Decimal(match[0]) * (1 if card.value.endswith("%") else scale))
    return printed


def _rounds_to(value: Decimal, rounded: Decimal) -> bool:
    """A tie counts for both neighbours: 52.5 is itself rounded, perhaps from 52.54."""
    decimal_count = len(f"{rounded:f}".partition(".")[2].rstrip("0"))
    return abs(value - rounded) <= Decimal("0.5").scaleb(-decimal_count)


def _to_decimal(value: float) -> Decimal:
    return Decimal(repr(float(value)))
