"""The one owner of a page's settings. Values are stored as the text of their query parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

type Parser[Value] = Callable[[str], Value]  # raises ValueError or KeyError for a bad value


def format_query_value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(format_query_value, value))
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def parse_finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text!r} is not a finite number")
    return value


class Settings:
    """A value is validated when its control reads it, since its range depends on other values."""

    def __init__(self) -> None:
        self.link: dict[str, str] = {}  # of the values read in this run, those that are not default
        self.identities: dict[str, str] = {}  # of the values read in this run, for `scope`
        self.rejected: list[str] = []  # names whose value in the link was not usable
        self.unread: dict[str, str] = {}  # the link's values that no control has read yet
        self.ignored_scopes: set[str] = set()  # the link's values in these scopes no longer apply
        self._requested: dict[str, str] = {}
        self._stored: dict[tuple[str, ...], str] = {}  # by name and scope
        self._read_since_load: set[str] = set()

    def load_link(self, query: Mapping[str, str]) -> None:
        """Take `query` as the settings. What it leaves out returns to its default."""
        self.unread, self.link, self.ignored_scopes = dict(query), {}, set()
        self.rejected, self._requested, self._read_since_load = [], {}, set()

    def reset(self, query: Mapping[str, str]) -> None:
        """Like `load_link`, but values that were stored for other scopes are lost too."""
        self._stored = {}
        self.load_link(query)

    def update(self, **values: Any) -> None:
        """Request new values. One that is out of range goes to the nearest valid value."""
        self._requested |= {name: format_query_value(value) for name, value in values.items()}
        self.rejected = []

    def convert_stored(
        self, name: str, scope: Sequence[str], convert: Callable[[str], Any], **identities: str
    ) -> None:
        """Move a value into the current scope from the one that differs from it by `identities`.

        Call it before `read`. A link's value or a requested one takes precedence.
        """
        key = self._get_key(name, scope, **identities)
        if (text := self._stored.pop(key, None)) is not None and name in self._read_since_load:
            self._requested.setdefault(name, format_query_value(convert(text)))

    def start_run(self) -> None:
        self.link, self.identities = {}, {}

    def peek(self, name: str) -> str:
        """The unvalidated text that was chosen for a setting with no scope. Empty if none was."""
        is_read = name in self._read_since_load
        text = self._stored.get((name,), "") if is_read else self.unread.get(name, "")
        return self._requested.get(name, text)

    def read[Value](
        self,
        name: str,
        default: Value,
        parse: Parser[Value],
        coerce: Parser[Value] | None = None,
        scope: Sequence[str] = (),
        serialize: Callable[[Value], str] = format_query_value,
    ) -> Value:
        """The current value of one setting.

        `coerce` finds the nearest valid value for a text that `parse` rejects; a link gets no such
        repair. The value is stored separately for each combination of the settings in `scope`.
        """
        key = self._get_key(name, scope)
        if name not in self._read_since_load:
            self._read_since_load.add(name)
            if self.ignored_scopes.isdisjoint(scope):
                self._take_link_value(key, parse)
            self.unread.pop(name, None)
        if (requested := self._requested.pop(name, None)) is not None:
            self._stored[key] = requested
        value = default
        for convert in (parse, coerce or parse) if key in self._stored else ():
            with suppress(ValueError, KeyError):
                value = convert(self._stored[key])
                break
        self.identities[name] = serialize(value)
        if value != default:
            self.link[name] = serialize(value)
        return value

    def store(self, name: str, text: str, scope: Sequence[str] = ()) -> None:
        """Replace the stored text of a value that was just read, with another that it parses."""
        self._stored[self._get_key(name, scope)] = text

    def _get_key(self, name: str, scope: Sequence[str], **identities: str) -> tuple[str, ...]:
        return (name, *((self.identities | identities).get(other, "") for other in scope))

    def _take_link_value(self, key: tuple[str, ...], parse: Parser[Any]) -> None:
        self._stored.pop(key, None)
        if (text := self.unread.pop(key[0], None)) is not None:
            try:
                parse(text)
                self._stored[key] = text
            except ValueError, KeyError:
                self.rejected.append(key[0])
