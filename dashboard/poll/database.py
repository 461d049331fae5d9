"""The SQLite file that holds all polls. Several processes may use it at once."""

import atexit
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs

from core.errors import InputError

PATH_VARIABLE = "FIT_AND_VOTE_POLLS"
SCHEMA_VERSION = 1  # stored as `user_version`. It covers the JSON in `questions.step` too
LOCK_TIMEOUT_SECONDS = 10
SCHEMA = (
    """CREATE TABLE polls (
        code TEXT PRIMARY KEY,
        owner_hash TEXT NOT NULL,
        title TEXT NOT NULL,
        is_simulated INTEGER NOT NULL,
        created_at REAL NOT NULL,
        expires_at REAL NOT NULL,
        position INTEGER NOT NULL DEFAULT 0,
        revision INTEGER NOT NULL DEFAULT 0
    ) STRICT""",
    """CREATE TABLE questions (
        code TEXT NOT NULL REFERENCES polls ON DELETE CASCADE,
        number INTEGER NOT NULL,
        step TEXT NOT NULL,
        phase TEXT NOT NULL DEFAULT 'open',
        round_number INTEGER NOT NULL DEFAULT 1,
        revealed_round INTEGER,
        PRIMARY KEY (code, number)
    ) STRICT""",
    """CREATE TABLE participants (
        code TEXT NOT NULL REFERENCES polls ON DELETE CASCADE,
        number INTEGER NOT NULL,
        browser_hash TEXT,
        PRIMARY KEY (code, number),
        UNIQUE (code, browser_hash)
    ) STRICT""",
    """CREATE TABLE votes (
        code TEXT NOT NULL REFERENCES polls ON DELETE CASCADE,
        question INTEGER NOT NULL,
        round_number INTEGER NOT NULL,
        participant INTEGER NOT NULL,
        guess TEXT NOT NULL,
        PRIMARY KEY (code, question, round_number, participant)
    ) STRICT, WITHOUT ROWID""",
)
NEWER_SCHEMA = (
    "The poll file has schema version {found}, and this Fit & Vote reads version {supported}. "
    "Upgrade Fit & Vote, or set the environment variable {variable} to another file."
)
UNAVAILABLE = (
    "The poll file cannot be used ({cause}). If this persists, set the environment variable "
    "{variable} to a file that the server can write."
)


class Database:
    """One connection for all threads, since Streamlit starts a thread for each run."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def begin_transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Commits unless the block raises. Raises InputError if the file is not usable."""
        with self._lock:
            try:
                connection = self._connection = self._connection or _connect(self._path)
                # IMMEDIATE takes the write lock first, so a check and its write are atomic.
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                with connection:
                    _read_schema_version(connection)  # a newer process may have migrated it
                    yield connection
            except (sqlite3.Error, OSError) as error:
                cause = getattr(error, "strerror", None) or error  # without the server's path
                raise InputError(UNAVAILABLE.format(cause=cause, variable=PATH_VARIABLE)) from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def get_database_path() -> Path:
    if override := os.environ.get(PATH_VARIABLE):
        return Path(override).expanduser()
    return platformdirs.user_data_path("fit-and-vote", appauthor=False) / "polls.sqlite3"


def get_database() -> Database:
    return _create_database(get_database_path())


@cache
def _create_database(path: Path) -> Database:
    database = Database(path)
    atexit.register(database.close)
    return database


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    connection = sqlite3.connect(
        path, timeout=LOCK_TIMEOUT_SECONDS, check_same_thread=False, isolation_level=None
    )
    try:
        connection.row_factory = sqlite3.Row
        connection.execute("BEGIN IMMEDIATE")
        if not _read_schema_version(connection):
            for statement in (*SCHEMA, f"PRAGMA user_version = {SCHEMA_VERSION}"):
                connection.execute(statement)
        connection.commit()
        _enable_wal(connection)
        for setting in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
            connection.execute(f"PRAGMA {setting}")
    except BaseException:
        connection.close()
        raise
    return connection


def _enable_wal(connection: sqlite3.Connection) -> None:
    """SQLite skips its timeout for this pragma, if another process is writing to a new file."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _read_schema_version(connection: sqlite3.Connection) -> int:
    """0 for a new file. Raises InputError for a version above `SCHEMA_VERSION`."""
    [version] = connection.execute("PRAGMA user_version").fetchone()
    if version > SCHEMA_VERSION:
        slots = {"found": version, "supported": SCHEMA_VERSION, "variable": PATH_VARIABLE}
        raise InputError(NEWER_SCHEMA.format(**slots))
    return version
