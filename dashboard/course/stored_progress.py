"""The guesses that a browser keeps in `localStorage`: their format, and merging them.

One record serves every course and tab of an origin. A guess is stored under a digest of its
question, so it survives a reordered course and is ignored once that question changes.
"""

import hashlib
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from dashboard.course.file_format import Step
from dashboard.course.grading import NO_GUESS, format_guess
from dashboard.course.progress import Progress

# A later version takes another key, so that this one never overwrites it.
STORAGE_KEY = "fit-and-vote progress 1"
MAX_RECORD_LENGTH = 1_000_000
MAX_OTHER_GUESSES = 300  # of other courses and of changed questions; the oldest are dropped


class StoredGuess(Struct, frozen=True, array_like=True):
    guess: Annotated[str, Meta(max_length=40)]
    is_correct: bool  # as graded against the cards, which only the step's own page has


class Record(Struct, frozen=True):
    version: Literal[1]
    guesses: dict[Annotated[str, Meta(max_length=40)], StoredGuess]  # by digest; oldest first


@dataclass
class ProgressStorage:
    progress: Progress
    received_text: str | None = None  # the record that was last merged
    _other_guesses: dict[str, StoredGuess] = field(default_factory=dict)

    def encode_record(self) -> str:
        """A result that a presenter revealed is left out, or a rehearsal would spoil the class."""
        progress = self.progress
        steps = {step.key: step for step in progress.course.steps}
        guesses = {
            compute_digest(steps[key]): StoredGuess(guess, key in progress.correct_keys)
            for key, guess in progress.guesses.items()
            if guess != NO_GUESS
        }
        return msgspec.json.encode(Record(1, self._other_guesses | guesses)).decode()

    def merge_record(self, stored_text: object, written_text: object) -> None:
        """Take `stored_text`, and keep this session's changes since it wrote `written_text`.

        Both come from the browser, and may be anything. Another tab's earlier guess wins.
        """
        progress = self.progress
        steps = {compute_digest(step): step for step in progress.course.steps}
        stored = _decode_guesses(stored_text)
        # After a restart, the page's `written_text` is that of an earlier session.
        written = _decode_guesses(written_text if self.received_text is not None else "")
        written_keys = {step.key for digest, step in steps.items() if digest in written}
        cleared_keys = written_keys - progress.guesses.keys()
        unsaved = {key: guess for key, guess in progress.guesses.items() if key not in written_keys}
        unsaved_correct_keys = progress.correct_keys & unsaved.keys()
        progress.clear_guesses()
        for digest, entry in stored.items():
            step = steps.get(digest)
            if step and step.key not in cleared_keys and format_guess(step, entry.guess):
                progress.guesses[step.key] = entry.guess
                if entry.is_correct:
                    progress.correct_keys.add(step.key)
        progress.correct_keys |= unsaved_correct_keys - progress.guesses.keys()
        progress.guesses |= {
            key: text for key, text in unsaved.items() if key not in progress.guesses
        }
        others = [(digest, entry) for digest, entry in stored.items() if digest not in steps]
        self._other_guesses = dict(others[-MAX_OTHER_GUESSES:])
        self.received_text = stored_text if isinstance(stored_text, str) else ""


def compute_digest(step: Step) -> str:
    parts = (step.key, step.question, step.choices, step.answer, step.unit)
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:12]


def _decode_guesses(text: object) -> dict[str, StoredGuess]:
    """Empty unless `text` is a valid record."""
    if not isinstance(text, str) or len(text) > MAX_RECORD_LENGTH:
        return {}
    try:
        return msgspec.json.decode(text, type=Record).guesses
    except ValueError, RecursionError:
        return {}
