"""Errors that a user can cause, and how they are shown."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Literal, Self

_EXCERPT_WIDTH = 160


class SourceName(str):
    """A file's name that carries the file's text, so that any location in it can quote its line."""

    text: str = ""

    @classmethod
    def of(cls, name: str, text: str) -> Self:
        source = cls(name)
        source.text = text
        return source


@dataclass(frozen=True)
class Position:
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    quoted: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The excerpt, for a position that was saved without its file's text."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self) -> list[str]:
        """The source line with a caret under it, or nothing if the text is not at hand."""
        if not isinstance(self.file, SourceName):
            return list(self.quoted)
        lines = self.file.text.split("\n", self.line)
        if not 1 <= self.line <= len(lines):
            return []
        line, column = lines[self.line - 1].replace("\t", " "), max(self.column - 1, 0)
        start = max(len(line) - len(line.lstrip()), column - _EXCERPT_WIDTH // 2)
        start = min(start, column)
        return [f"  {line[start : start + _EXCERPT_WIDTH]}", f"  {' ' * (column - start)}^"]


@dataclass(frozen=True)
class Diagnostic:
    message: str
    position: Position | None = None
    severity: Literal["error", "warning", "remark", "note"] = "error"

    def __str__(self) -> str:
        if self.position is None:
            return f"{self.severity}: {self.message}"
        excerpt = self.position.excerpt() if self.severity == "error" else []
        return "\n".join([f"{self.position}: {self.severity}: {self.message}", *excerpt])


class Error(Exception):
    """The base of every error that a user can cause. It holds one diagnostic or more."""

    def __init__(
        self, message: str, position: Position | None = None, more: Iterable[Diagnostic] = ()
    ) -> None:
        super().__init__(message)
        self.diagnostics = (Diagnostic(message, position), *more)

    @classmethod
    def of_all(cls, errors: Iterable[Error]) -> Self:
        """One error that reports every one of `errors`."""
        first, *rest = (diagnostic for error in errors for diagnostic in error.diagnostics)
        return cls(first.message, first.position, rest)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class FaultWarning(RuntimeWarning):
    """A simulator found a fault, such as a race, in the call that it has just run."""


def note(message: str, position: Position | None = None) -> Diagnostic:
    return Diagnostic(message, position, "note")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `name`, offering the nearest known one."""
    nearest = get_close_matches(name, list(known), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
