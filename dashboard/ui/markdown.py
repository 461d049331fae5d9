"""Keeps text literal in Streamlit's labels, most of which interpret Markdown."""

import re

_SYNTAX = re.compile(r"[\\`*\[\]<>$~#|&]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
# Streamlit replaces these after parsing, where a backslash has no effect: emoji and icon codes,
# bare links, and typographic arrows.
_REPLACED_AFTER_PARSING = re.compile(r"(?i):(?=[\w/+-])|www(?=\.)|@|[<>~-](?=\\?[-=>])")
WORD_JOINER = "\u2060"  # invisible


def escape_markdown(text: str) -> str:
    escaped = _SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))
    escaped = re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)
    return _REPLACED_AFTER_PARSING.sub(rf"\g<0>{WORD_JOINER}", escaped)
