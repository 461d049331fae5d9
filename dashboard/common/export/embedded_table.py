"""The string literal that embeds a table in a script.

It can be twice as long as the user's file. So while a preview or a file is being made, the
script holds a marker in its place, and the literal is streamed one column at a time.
"""

import io
import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar

import pandas as pd

from dashboard.common.export.script import Verbatim

MAX_PREVIEW_CELLS = 8_000
PLACEHOLDER = "...  # too long to show here; the downloaded script has it"

_MARKER = secrets.token_hex()  # random, so that no user's text contains it
_deferred_tables: ContextVar[list[Iterator[str]] | None] = ContextVar("tables", default=None)


def create_table_literal(columns: Mapping[str, pd.Series]) -> Verbatim:
    """A string literal that holds `columns` as JSON. It must be the end of its line."""
    deferred = _deferred_tables.get()
    if deferred is None or sum(map(len, columns.values())) <= MAX_PREVIEW_CELLS:
        return Verbatim("".join(_generate_chunks(columns)))
    deferred.append(_generate_chunks(columns))
    return Verbatim(_MARKER)


def render_without_tables(write: Callable[[], str]) -> str:
    """`write()` with PLACEHOLDER for each large table, which is never serialized."""
    text, _ = _defer_tables(write)
    return text.replace(_MARKER, PLACEHOLDER)


def encode_with_tables(write: Callable[[], str], is_json: bool = False) -> bytes:
    """`write().encode()` in little memory. With `is_json`, the code is inside JSON strings."""
    text, tables = _defer_tables(write)
    head, *tails = text.split(_MARKER)
    file = io.BytesIO()
    file.write(head.encode())
    for table, tail in zip(tables, tails, strict=True):
        for chunk in table:
            file.write((json.dumps(chunk, ensure_ascii=False)[1:-1] if is_json else chunk).encode())
        file.write(tail.encode())
    return file.getvalue()


def _defer_tables(write: Callable[[], str]) -> tuple[str, list[Iterator[str]]]:
    tables: list[Iterator[str]] = []
    with _deferred_tables.set(tables):
        return write(), tables


def _generate_chunks(columns: Mapping[str, pd.Series]) -> Iterator[str]:
    yield "'{"
    for index, (name, cells) in enumerate(columns.items()):
        if index:
            yield ","
        pair = json.dumps({name: cells.tolist()}, ensure_ascii=False, separators=(",", ":"))[1:-1]
        yield repr(pair)[1:-1]  # `pair` contains ", so repr quotes it with '
    yield "}'"
