"""A class answers a poll while its server is killed and restarted. `python -m benchmarks.poll`.

Each participant is a Streamlit session on loopback. It never repeats a vote that its screen has
confirmed, so a vote that the server loses is missing from the teacher's CSV.
"""

import io
import os
import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.exceptions import WebSocketException

from benchmarks.clients import SessionClient
from dashboard.course.file_format import Step
from dashboard.course.loading import get_course
from dashboard.poll.database import PATH_VARIABLE
from dashboard.ui.markdown import escape_markdown
from scripts.browser_driver import find_free_port, start_server

PARTICIPANT_COUNT, QUESTION_COUNT, MAX_THINK_SECONDS = 120, 10, 6
CHANGE_PROBABILITY = 0.25  # of a first answer that the student then replaces
TIMEOUT_SECONDS = 600  # for the whole run
RETRY_SECONDS = 0.25


class PollClient(SessionClient):
    """A browser on /poll. It keeps its cookie when it reconnects."""

    def __init__(self, url: str, deadline: float) -> None:
        super().__init__(url)
        self.deadline = deadline  # on the clock of `time.monotonic`
        self.reconnect_count = 0
        self.messages: list[ForwardMsg] | None = None  # a list records all that arrives

    def join(self, code: str = "") -> None:
        self._request("GET", "poll")  # sets the cookie
        self._open_session(f"code={code}" if code else "")

    def has_text(self, text: str) -> bool:
        elements = [each for kind in ("text", "alert") for each in self._list_elements(kind)]
        return any(text in each.body for each in elements)

    def find_widget(self, key: str) -> str:
        """Its ID, or "" if the page has no such button or number input."""
        widgets = [*self._list_elements("button"), *self._list_elements("number_input")]
        return next((each.id for each in widgets if each.id.endswith(f"-{key}")), "")

    def click(
        self, key: str, numbers: Mapping[str, float] = frozendict(), in_new_session: bool = False
    ) -> None:
        """`numbers` has the values of a form's inputs, by key. Returns when the run has ended."""
        self.wait_until(partial(self.find_widget, key))
        states = [WidgetState(id=self.find_widget(key), trigger_value=True)]
        states += [WidgetState(id=self.find_widget(k), double_value=x) for k, x in numbers.items()]
        if in_new_session:  # as just after a restart: the click is the session's first message
            vars(self).pop("_socket")
        run_count = self._run_count
        self._request_rerun(widget_states={"widgets": states})
        self.wait_until(lambda: self._run_count > run_count)

    def download_votes(self) -> bytes:
        [button] = self._list_elements("download_button")
        return self._download_file(button.deferred_file_id)

    def wait_until(self, condition: Callable[[], Any]) -> None:
        """Follows the poll meanwhile. `condition` is evaluated between runs."""
        if condition():
            return
        for message in self._iterate_messages():
            if time.monotonic() > self.deadline:
                raise RuntimeError(f"The deadline passed with query={self.query}.")
            is_run_end = message.HasField("script_finished") and (
                message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            )
            if is_run_end and condition():
                return

    def run_with_reconnect(self, action: Callable[[], None]) -> None:
        """Run `action`, and run it again in a new session whenever the connection fails."""
        is_connected = True
        while time.monotonic() < self.deadline:
            try:
                if not is_connected:
                    self._open_session(self.query)
                    self.reconnect_count += 1
                return action()
            except WebSocketException, ConnectionError:
                is_connected = False
                time.sleep(RETRY_SECONDS)
        raise RuntimeError(f"The deadline passed with no connection to url={self.url}.")

    def _open_session(self, query: str) -> None:
        vars(self).pop("_socket", None)
        self._cached_messages.clear()
        self._location.page_name, self._location.query_string = "poll", query
        self._deltas, self._timers = {}, {}
        self._request_rerun()
        self.wait_until(lambda: self._deltas)

    def _apply_message(self, message: ForwardMsg) -> None:
        if self.messages is not None:
            self.messages.append(message)
        super()._apply_message(message)


@dataclass
class Report:
    # Each student's confirmed answers, by question number.
    confirmed: list[dict[int, str]] = field(default_factory=list)
    recorded: list[dict[int, str]] = field(default_factory=list)  # the same, from the CSV
    row_count: int = 0  # of the CSV
    confirmed_before_restart: int = 0  # for the question that was open
    reconnect_count: int = 0
    vote_seconds: list[float] = field(default_factory=list)
    follow_seconds: list[float] = field(default_factory=list)
    opening_times: dict[int, float] = field(default_factory=dict)  # by question number

    @property
    def is_exact(self) -> bool:
        """The CSV has no browser IDs, so students are matched by all their answers."""
        confirmed, recorded = (
            Counter(frozenset(answers.items()) for answers in students)
            for students in (self.confirmed, self.recorded)
        )
        return confirmed == recorded and self.row_count == sum(map(len, self.confirmed))

    def count_confirmed(self, number: int) -> int:
        return sum(number in answers for answers in self.confirmed)


def submit_vote(client: PollClient, number: int, step: Step, answer: str) -> None:
    key = f"vote_{number}_1"
    if step.choices:
        client.click(f"{key}_{step.choices.index(answer)}")
    else:
        client.click(f"{key}_submit", {key: float(answer)})
    client.wait_until(partial(client.has_text, escape_markdown(f"“{answer}{step.unit}”")))


def run_student(
    client: PollClient, index: int, steps: Sequence[Step], think_seconds: float, report: Report
) -> None:
    generator = random.Random(index)

    def wait_until(condition: Callable[[], Any]) -> None:
        client.run_with_reconnect(partial(client.wait_until, condition))

    for number, step in enumerate(steps, start=1):
        wait_until(partial(client.find_widget, f"vote_{number}_1{'_0' if step.choices else ''}"))
        report.follow_seconds.append(time.monotonic() - report.opening_times[number])
        vote_time = time.monotonic() + generator.uniform(0, think_seconds)
        wait_until(partial(has_passed, vote_time))
        options = step.choices or [str(value) for value in range(100)]
        answers = generator.sample(options, 2 if generator.random() < CHANGE_PROBABILITY else 1)
        for answer in answers:
            start_time = time.monotonic()
            client.run_with_reconnect(partial(submit_vote, client, number, step, answer))
            report.vote_seconds.append(time.monotonic() - start_time)
        report.confirmed[index][number] = answers[-1]
    wait_until(partial(client.has_text, "The scores are on"))


def has_passed(monotonic_time: float) -> bool:
    return time.monotonic() >= monotonic_time


def run_poll(participant_count: int, question_count: int, think_seconds: float) -> Report:
    steps, port = get_course().steps[:question_count], find_free_port()
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + TIMEOUT_SECONDS
    report = Report(confirmed=[{} for _ in range(participant_count)])
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory())) / "polls.sqlite3"
        launch_server = partial(
            start_server, port=port, env=os.environ | {PATH_VARIABLE: str(path)}
        )
        server_stack = stack.enter_context(ExitStack())
        server_stack.enter_context(launch_server())
        teacher, *students = [
            stack.enter_context(PollClient(url, deadline)) for _ in range(participant_count + 1)
        ]
        executor = stack.enter_context(ThreadPoolExecutor(participant_count))
        for student in students:  # after a failure, this ends their threads
            stack.callback(setattr, student, "deadline", 0)
        teacher.join()
        teacher.click("start")
        code = teacher.query.removeprefix("code=")
        list(executor.map(lambda student: student.join(code), students))
        futures = [
            executor.submit(run_student, student, index, steps, think_seconds, report)
            for index, student in enumerate(students)
        ]
        for number in range(1, question_count + 1):
            report.opening_times[number] = time.monotonic()
            teacher.click(f"next_{number - 1}")
            if number == (question_count + 1) // 2:
                while not _has_votes(report, futures, number, participant_count // 2):
                    time.sleep(0.01)
                server_stack.close()  # SIGKILL
                report.confirmed_before_restart = report.count_confirmed(number)
                server_stack.enter_context(launch_server())
            is_complete = partial(_has_votes, report, futures, number, participant_count)
            teacher.run_with_reconnect(partial(teacher.wait_until, is_complete))
            teacher.run_with_reconnect(partial(teacher.click, f"reveal_{number}"))
        teacher.click("score")
        for future in futures:
            future.result()
        _read_votes(teacher.download_votes(), report)
        report.reconnect_count = sum(bool(student.reconnect_count) for student in students)
    return report


def _has_votes(report: Report, futures: Sequence[Future[None]], number: int, count: int) -> bool:
    """Raises the error of any student whose thread has failed."""
    for future in futures:
        if future.done():
            future.result()
    return report.count_confirmed(number) >= count


def _read_votes(csv: bytes, report: Report) -> None:
    table = pd.read_csv(io.BytesIO(csv), dtype={"guess": str}, keep_default_na=False)
    steps, students = get_course().steps, defaultdict[int, dict[int, str]](dict)
    for student, number, guess in table[["student", "question number", "guess"]].to_numpy():
        students[student][number] = guess if steps[number - 1].choices else f"{float(guess):g}"
    report.recorded, report.row_count = list(students.values()), len(table)


def main() -> None:
    report = run_poll(PARTICIPANT_COUNT, QUESTION_COUNT, MAX_THINK_SECONDS)
    print(f"Votes confirmed: {sum(map(len, report.confirmed)):,}; in the CSV: {report.row_count:,}")
    print(f"Every student's answers match: {report.is_exact}")
    print(f"Votes on the open question at the restart: {report.confirmed_before_restart}")
    print(f"Students who reconnected: {report.reconnect_count}")
    for label, seconds in (
        ("Tap to confirmation", report.vote_seconds),
        ("Teacher's Next to a student's screen", report.follow_seconds),
    ):
        median, slow = np.percentile(seconds, [50, 95])
        print(f"{label}: median {median:.2f} s, 95th percentile {slow:.2f} s")
    sys.exit(0 if report.is_exact else 1)


if __name__ == "__main__":
    main()
