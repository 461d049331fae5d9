"""All reads and writes of polls. Each is one transaction, and raises InputError to refuse."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection, Row

import msgspec

from core.errors import InputError
from dashboard.course.file_format import Course, Step
from dashboard.course.grading import format_guess, is_percentage
from dashboard.poll.database import Database
from dashboard.poll.records import LOBBY, SCORE, Phase, Poll, Question, Votes
from dashboard.poll.simulation import SIMULATED_COUNT, simulate_votes

MAX_POLLS, MAX_POLLS_PER_BROWSER, MAX_PARTICIPANTS = 500, 20, 300
MAX_GUESS = 1e300  # as for a step's answer. The sum of all guesses stays finite
RETENTION_DAYS = 30  # after the teacher's last action
CODE_LENGTH = 6

NO_COOKIE = (
    "A poll needs a cookie, to give each browser one vote. Allow cookies for this address, open "
    "it in a tab of its own, and reload the page."
)
NOT_FOUND = "No poll has this code. Check the code: the poll may also have been deleted or expired."
NOT_OWNER = "Only the browser that started this poll can do that."
VOTING_CLOSED = "Voting on that question had closed, so your last answer was not counted."


class PollStore:
    """The polls, with the permissions of one browser. Only a hash of `browser_id` is stored."""

    def __init__(self, database: Database, browser_id: str) -> None:
        if not browser_id:
            raise InputError(NO_COOKIE)
        self._database = database
        self._browser_hash = hashlib.sha256(browser_id.encode()).hexdigest()

    def create_poll(self, course: Course, is_simulated: bool = False) -> str:
        """Returns the code. The poll has a copy of the steps, so the course may change."""
        self.delete_expired_polls()
        with self._database.begin_transaction(write=True) as connection:
            owners = dict(connection.execute("SELECT code, owner_hash FROM polls"))
            _check_poll_limits(len(owners), list(owners.values()).count(self._browser_hash))
            while (code := _generate_code()) in owners:
                pass
            connection.execute(
                "INSERT INTO polls (code, owner_hash, title, is_simulated, created_at, expires_at)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (code, self._browser_hash, course.title, is_simulated, time.time(), _get_expiry()),
            )
            connection.executemany(
                "INSERT INTO questions (code, number, step) VALUES (?, ?, ?)",
                [(code, n, _encode_step(step)) for n, step in enumerate(course.steps, start=1)],
            )
            if is_simulated:
                connection.executemany(
                    "INSERT INTO participants (code, number) VALUES (?, ?)",
                    [(code, number) for number in range(1, SIMULATED_COUNT + 1)],
                )
        return code

    def delete_expired_polls(self) -> None:
        with self._database.begin_transaction(write=True) as connection:
            connection.execute("DELETE FROM polls WHERE expires_at <= ?", (time.time(),))

    def list_own_polls(self) -> list[Poll]:
        with self._database.begin_transaction() as connection:
            rows = connection.execute(
                "SELECT * FROM polls WHERE owner_hash = ? AND expires_at > ?"
                " ORDER BY created_at DESC",
                (self._browser_hash, time.time()),
            )
            return [self._create_record(connection, row) for row in rows.fetchall()]

    def load_poll(self, code: str) -> Poll:
        with self._database.begin_transaction() as connection:
            return self._create_record(connection, _select_poll(connection, code))

    def load_revision(self, code: str) -> int:
        """Reads one row. Every phone calls it, every few seconds."""
        with self._database.begin_transaction() as connection:
            return _select_poll(connection, code)["revision"]

    def load_question(self, code: str, number: int) -> Question:
        with self._database.begin_transaction() as connection:
            return _select_question(connection, code, number)

    def list_revealed_questions(self, code: str) -> list[Question]:
        with self._database.begin_transaction() as connection:
            query = "SELECT number FROM questions WHERE code = ? AND revealed_round ORDER BY number"
            rows = connection.execute(query, (code,)).fetchall()
            return [_select_question(connection, code, number) for [number] in rows]

    def list_question_texts(self, code: str) -> dict[int, str]:
        with self._database.begin_transaction() as connection:
            query = "SELECT number, step FROM questions WHERE code = ? ORDER BY number"
            rows = connection.execute(query, (code,)).fetchall()
        return {number: _decode_step(step).question for number, step in rows}

    def join_poll(self, code: str) -> int:
        """Returns this browser's participant number, which is the same on every call."""
        with self._database.begin_transaction() as connection:
            if number := self._find_participant(connection, code):
                return number
        with self._database.begin_transaction(write=True) as connection:
            return self._find_participant(connection, code) or self._add_participant(
                connection, code
            )

    def cast_vote(self, code: str, number: int, round_number: int, guess: str) -> None:
        """Replaces this browser's earlier vote in that round of question `number`."""
        participant = self.join_poll(code)
        with self._database.begin_transaction(write=True) as connection:
            position = _select_poll(connection, code)["position"]
            question = _select_question(connection, code, number)
            current = position, len(question.rounds), question.phase
            if current != (number, round_number, Phase.OPEN):
                raise InputError(VOTING_CLOSED)
            _validate_guess(question.step, guess)
            _insert_votes(connection, code, question, {participant: guess})

    def move_to(self, code: str, position: int) -> None:
        """`position` is LOBBY, SCORE or a question's number. A question keeps its phase."""
        with self._update_poll(code) as connection:
            if position not in (LOBBY, SCORE):
                _add_simulated_votes(connection, code, _select_question(connection, code, position))
            connection.execute("UPDATE polls SET position = ? WHERE code = ?", (position, code))

    def show_tally(self, code: str, number: int) -> None:
        with self._update_poll(code) as connection:
            connection.execute(
                "UPDATE questions SET phase = ? WHERE code = ? AND number = ? AND phase = ?",
                (Phase.TALLY, code, number, Phase.OPEN),
            )

    def reveal_answer(self, code: str, number: int) -> None:
        with self._update_poll(code) as connection:
            connection.execute(
                "UPDATE questions"
                " SET phase = ?, revealed_round = coalesce(revealed_round, round_number)"
                " WHERE code = ? AND number = ?",
                (Phase.REVEALED, code, number),
            )

    def open_second_round(self, code: str, number: int) -> None:
        """Opens the second round, unless there already is one."""
        with self._update_poll(code) as connection:
            question = _select_question(connection, code, number)
            if not question.can_open_second_round:
                return
            if question.phase == Phase.OPEN and not question.rounds[-1]:
                raise InputError("Nobody has answered yet, so the first vote is still open.")
            connection.execute(
                "UPDATE questions SET phase = ?, round_number = round_number + 1"
                " WHERE code = ? AND number = ?",
                (Phase.OPEN, code, number),
            )
            _add_simulated_votes(connection, code, _select_question(connection, code, number))

    def delete_poll(self, code: str) -> None:
        with self._update_poll(code) as connection:
            connection.execute("DELETE FROM polls WHERE code = ?", (code,))

    @contextmanager
    def _update_poll(self, code: str) -> Iterator[Connection]:
        """The transaction of an action that only the owner may take."""
        with self._database.begin_transaction(write=True) as connection:
            if _select_poll(connection, code)["owner_hash"] != self._browser_hash:
                raise InputError(NOT_OWNER)
            connection.execute(
                "UPDATE polls SET revision = revision + 1, expires_at = ? WHERE code = ?",
                (_get_expiry(), code),
            )
            yield connection

    def _create_record(self, connection: Connection, row: Row) -> Poll:
        return Poll(
            code=row["code"],
            title=row["title"],
            is_owner=row["owner_hash"] == self._browser_hash,
            is_simulated=bool(row["is_simulated"]),
            created_at=row["created_at"],
            position=row["position"],
            revision=row["revision"],
            question_count=_count_rows(connection, "questions", row["code"]),
            participant_count=_count_rows(connection, "participants", row["code"]),
        )

    def _find_participant(self, connection: Connection, code: str) -> int | None:
        query = "SELECT number FROM participants WHERE code = ? AND browser_hash = ?"
        row = connection.execute(query, (code, self._browser_hash)).fetchone()
        return row["number"] if row else None

    def _add_participant(self, connection: Connection, code: str) -> int:
        _select_poll(connection, code)
        number = _count_rows(connection, "participants", code) + 1
        if number > MAX_PARTICIPANTS:
            raise InputError(f"This poll is full: it takes {MAX_PARTICIPANTS} participants.")
        row = code, number, self._browser_hash
        connection.execute("INSERT INTO participants VALUES (?, ?, ?)", row)
        return number


def _select_poll(connection: Connection, code: str) -> Row:
    query = "SELECT * FROM polls WHERE code = ? AND expires_at > ?"
    if not (row := connection.execute(query, (code, time.time())).fetchone()):
        raise InputError(NOT_FOUND)
    return row


def _select_question(connection: Connection, code: str, number: int) -> Question:
    query = "SELECT * FROM questions WHERE code = ? AND number = ?"
    if not (row := connection.execute(query, (code, number)).fetchone()):
        raise InputError(f"This poll has no question {number}.")
    query = (
        "SELECT participant, guess FROM votes WHERE code = ? AND question = ? AND round_number = ?"
    )
    rounds = tuple(
        dict(connection.execute(query, (code, number, round_number)))
        for round_number in range(1, row["round_number"] + 1)
    )
    step = _decode_step(row["step"])
    return Question(number, step, Phase(row["phase"]), rounds, row["revealed_round"])


def _count_rows(connection: Connection, table: str, code: str) -> int:
    return connection.execute(f"SELECT count(*) FROM {table} WHERE code = ?", (code,)).fetchone()[0]


def _insert_votes(connection: Connection, code: str, question: Question, votes: Votes) -> None:
    """Into the current round of `question`."""
    rows = [(code, question.number, len(question.rounds), *vote) for vote in votes.items()]
    connection.executemany("INSERT OR REPLACE INTO votes VALUES (?, ?, ?, ?, ?)", rows)


def _add_simulated_votes(connection: Connection, code: str, question: Question) -> None:
    is_new_round = question.phase == Phase.OPEN and not question.rounds[-1]
    if is_new_round and _select_poll(connection, code)["is_simulated"]:
        _insert_votes(connection, code, question, simulate_votes(question, seed=int(code)))


def _validate_guess(step: Step, guess: str) -> None:
    if format_guess(step, guess) is None:
        raise InputError("Choose one of the answers." if step.choices else "Type a number first.")
    minimum, maximum = (0, 100) if is_percentage(step) else (-MAX_GUESS, MAX_GUESS)
    if not minimum <= float(guess) <= maximum:
        raise InputError(f"Type a number between {minimum:g} and {maximum:g}.")


def _check_poll_limits(poll_count: int, own_count: int) -> None:
    if own_count >= MAX_POLLS_PER_BROWSER:
        raise InputError(f"One browser can keep {MAX_POLLS_PER_BROWSER} polls. Delete one first.")
    if poll_count >= MAX_POLLS:
        raise InputError(
            f"This server holds {MAX_POLLS} polls, which is its limit. Delete one of yours, or "
            f"wait: a poll expires {RETENTION_DAYS} days after its last use."
        )


def _generate_code() -> str:
    """It has no leading zero, which people omit."""
    lowest = 10 ** (CODE_LENGTH - 1)
    return str(lowest + secrets.randbelow(9 * lowest))


def _get_expiry() -> float:
    return time.time() + RETENTION_DAYS * 24 * 60 * 60


def _encode_step(step: Step) -> str:
    return msgspec.json.encode(step).decode()


def _decode_step(text: str) -> Step:
    return msgspec.json.decode(text, type=Step)
