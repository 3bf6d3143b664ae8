"""Turns the bytes of a file into text, however an editor saved it."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from irc.errors import Error, Position

_BYTECODE = b"ML\xefR"
_MARKS = (
    # UTF-32's little-endian mark starts with UTF-16's, so it comes first.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ZEROS: dict[tuple[bool, ...], str] = {
    # Without a mark, the zero bytes of the first characters, which are ASCII, tell the encoding.
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_COLOUR = re.compile(r"^[^\n\"/#\x1b]*\x1b\[[0-9;]*m", re.MULTILINE)
"""A terminal's code, before any string or comment on its line."""
_SNIFFED = 4096


def read_source(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise Error(f"cannot read '{path}': {error.strerror}") from None
    except ValueError as error:
        raise Error(f"cannot read {str(path)!r}: {error}") from None
    return decode(data, str(path))


def decode(data: bytes, name: str) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Latin-1, with `\\n` ending each line."""
    start = Position(name, 1, 1)
    if data.startswith(_BYTECODE):
        raise Error("this is MLIR bytecode; convert it to text with mlir-opt", start)
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    wide = marked or _ZEROS.get(tuple(byte == 0 for byte in data[:4]))
    try:
        text = data.decode(wide or "utf-8")
    except UnicodeDecodeError:
        if marked:
            raise Error(f"this is not valid {marked.upper()} text", start) from None
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    if "\0" in text or _CONTROL.search(text, 0, _SNIFFED):
        raise Error("this is a binary file, not text", start)
    text = normalize(text)
    if "\x1b" in text and (colour := _COLOUR.search(text)):
        place = Position(name, 1 + text.count("\n", 0, colour.start()), 1 + colour[0].index("\x1b"))
        raise Error("this text has a terminal's colour codes; save it without them", place)
    return text


def normalize(text: str) -> str:
    """Drops a byte-order mark, and ends each line with `\\n`."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
