"""Format quotations and lists with a bounded length, for notes and error messages."""

from collections.abc import Iterable

MAX_QUOTE_LENGTH = 40


def quote_text(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line}”" if len(line) <= MAX_QUOTE_LENGTH else f"“{line[:MAX_QUOTE_LENGTH]}…”"


def format_list(items: Iterable[object], max_items: int = 4) -> str:
    texts = [str(item) for item in items]
    suffix = f", … (+{len(texts) - max_items:,})" if len(texts) > max_items else ""
    return ", ".join(texts[:max_items]) + suffix
