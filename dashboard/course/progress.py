"""What a session stores about the course: its guesses, and the settings of the current step."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from dashboard.course.file_format import Course, Step, parse_link
from dashboard.course.grading import NO_GUESS, format_guess, is_correct
from dashboard.ui.state import PageState

# Values of the query parameter `step`, beside the steps' keys, which have no capitals.
CONTENTS, END = "", "END"


@dataclass
class Progress:
    course: Course
    guesses: dict[str, str] = field(default_factory=dict)  # by revealed step's key; oldest first
    correct_keys: set[str] = field(default_factory=set)
    current_step: Step | None = None  # the one that the course page last showed
    locked_until: float = 0  # by `time.monotonic`; until then, Next and Skip count as a double tap
    lesson_state: PageState = field(default_factory=PageState)
    initial_link: dict[str, str] | None = None  # the lesson's, before any control is changed
    _loaded_key: str | None = None

    @property
    def keys(self) -> list[str]:
        return [CONTENTS, *(step.key for step in self.course.steps), END]

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.course.steps if step.key not in self.guesses]

    @property
    def continue_key(self) -> str:
        """The next open step after the latest guess, or else the first open step, or else END."""
        keys, latest_key = self.keys, next(reversed(self.guesses), CONTENTS)
        later_keys = keys[keys.index(latest_key) :]
        open_keys = [step.key for step in self.open_steps]
        return next((key for key in open_keys if key in later_keys), [*open_keys, END][0])

    def count_answered(self, steps: Iterable[Step]) -> int:
        return sum(step.key in self.guesses for step in steps)

    def is_correct(self, step: Step) -> bool:
        return step.key in self.correct_keys or is_correct(step, self.guesses[step.key])

    def record_guess(self, step: Step, guess: str) -> None:
        """Only a step's first valid guess counts."""
        if guess == NO_GUESS or format_guess(step, guess) is not None:
            self.guesses.setdefault(step.key, guess)

    def clear_guesses(self) -> None:
        self.guesses, self.correct_keys = {}, set()

    def load_link(self, link: str, revealed_key: str | None = None) -> None:
        """Only a revealed step keeps changed settings, and only while it is the current one."""
        if revealed_key is None or revealed_key != self._loaded_key:
            state = self.lesson_state
            state.settings.reset(parse_link(link)[1])
            state.link, self.initial_link = {}, None
            if revealed_key != self._loaded_key:
                state.reset_count += 1
        self._loaded_key = revealed_key
