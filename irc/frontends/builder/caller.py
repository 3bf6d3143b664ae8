"""The place in the user's Python that is calling the builder."""

from __future__ import annotations

import linecache
import sys
from functools import lru_cache
from itertools import islice
from types import CodeType

from irc.errors import Diagnostic, Error, Position, SourceName


def here() -> Position:
    """The start of the expression that the innermost frame outside this package is evaluating."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return _position(frame.f_code, frame.f_code.co_filename, frame.f_lasti)


def mistake(message: str, *notes: Diagnostic) -> Error:
    return Error(message, here(), notes)


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name or not name.isprintable():
        raise mistake(f"a name is a string of printable characters, got {name!r}")
    return name


@lru_cache(maxsize=1024)
def _position(code: CodeType, file: str, offset: int) -> Position:
    """`file` is part of the key because equal code objects may come from different files."""
    line, _, column, _ = next(islice(code.co_positions(), offset // 2, None))
    line = line or code.co_firstlineno
    before = linecache.getline(file, line).encode()[: column or 0]  # Python counts bytes.
    column = len(before.decode(errors="ignore")) if before else column or 0
    return Position(SourceName.of(file, "".join(linecache.getlines(file))), line, column + 1)
