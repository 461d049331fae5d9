"""The error that `core` raises for invalid input."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The data or parameters are invalid. The message gives the cause and the remedy."""


@contextmanager
def reraise_as_input_error() -> Iterator[None]:
    """Re-raise a `ValueError` as an `InputError` with the same message."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
