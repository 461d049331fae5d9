"""A poll and its questions, as read from the database."""

from dataclasses import dataclass
from enum import StrEnum

from dashboard.course.file_format import Step

# Values of `Poll.position`, beside the questions' numbers, which start at 1.
LOBBY, SCORE = 0, -1
MAX_ROUNDS = 2

type Votes = dict[int, str]  # each participant's guess, by their number; see course/grading.py


class Phase(StrEnum):
    OPEN = "open"
    TALLY = "tally"  # closed; the teacher's screen has the tally, but not the answer
    REVEALED = "revealed"


@dataclass(frozen=True)
class Poll:
    code: str
    title: str
    is_owner: bool  # of the browser that loaded it
    is_simulated: bool
    created_at: float
    position: int
    revision: int  # grows with each action of the teacher
    question_count: int
    participant_count: int


@dataclass(frozen=True)
class Question:
    number: int
    step: Step
    phase: Phase
    rounds: tuple[Votes, ...]  # the last is the current one
    revealed_round: int | None  # the first round whose answer was revealed

    @property
    def can_open_second_round(self) -> bool:
        return len(self.rounds) < MAX_ROUNDS

    @property
    def blind_rounds(self) -> list[Votes]:
        """The rounds with votes that were cast before the answer was revealed."""
        return [votes for votes in self.rounds[: self.revealed_round] if votes]
