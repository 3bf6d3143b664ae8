"""Numbers in the text that a user reads."""

from __future__ import annotations


def counted(count: int, noun: str, plural: str | None = None, *, commas: bool = False) -> str:
    """As in "1 layer" and "2 layers". With `commas`, they part the thousands."""
    number = f"{count:,}" if commas else str(count)
    return f"{number} {noun if count == 1 else plural or noun + 's'}"
