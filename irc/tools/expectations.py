"""`--verify-diagnostics`: holds the errors that occurred against the ones that comments expect.

    // expected-error @+1 {{part of the message}}
    // expected-note-re @above {{plain text with a {{regular|expression}} inside}}

The place is the comment's own line, or `@+N`, `@-N`, `@above`, `@below` or `@unknown`.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from irc.errors import Diagnostic, Error, Position, SourceName

_START = re.compile(r"//.*?\b(expected-(error|note|warning|remark)(-re)?)(?=\s*[@{])")
_REST = re.compile(r"\s*(?:@([+-][0-9]{1,9}|above|below|unknown))?\s*\{\{(.*)\}\}\s*")


@dataclass(frozen=True)
class _Expectation:
    severity: str
    line: int | None
    text: str
    pattern: re.Pattern[str]
    written_at: Position

    def is_met_by(self, diagnostic: Diagnostic) -> bool:
        at = diagnostic.position
        line = at.line if at and at.file == self.written_at.file else None
        same_kind = (diagnostic.severity, line) == (self.severity, self.line)
        return same_kind and self.pattern.search(diagnostic.message) is not None


def check_diagnostics(
    diagnostics: Sequence[Diagnostic], text: str, name: str, first_line: int = 1
) -> None:
    """Raises an error that lists each surprise, and each expectation that came to nothing."""
    source = SourceName.of(name, "\n" * (first_line - 1) + text)
    expectations = list(_expectations(source))
    unmet, problems = list(expectations), []
    for diagnostic in diagnostics:
        if met := next((e for e in unmet if e.is_met_by(diagnostic)), None):
            unmet.remove(met)
        elif not any(expectation.is_met_by(diagnostic) for expectation in expectations):
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            problems.append(Error(message, diagnostic.position))
    for expectation in unmet:
        message = f'expected {expectation.severity} "{expectation.text}" was not produced'
        problems.append(Error(message, expectation.written_at))
    if problems:
        raise Error.of_all(problems)


def _expectations(source: SourceName) -> Iterator[_Expectation]:
    lines = source.text.split("\n")
    starts = {n: start for n, line in enumerate(lines, 1) if (start := _START.search(line))}
    for number, start in starts.items():
        position = Position(source, number, start.start(1) + 1)
        rest = _REST.fullmatch(start.string, start.end())
        if rest is None:
            raise Error(f"expected '{start[1]} @PLACE {{{{MESSAGE}}}}' to end the line", position)
        place, text = rest.groups()
        pattern = _pattern(text, position) if start[3] else re.compile(re.escape(text))
        yield _Expectation(start[2], _line_at(place, number, starts), text, pattern, position)


def _line_at(place: str | None, line: int, expecting: Container[int]) -> int | None:
    """`above` and `below` pass over the lines that are `expecting` something themselves."""
    if place not in ("above", "below"):
        return None if place == "unknown" else line + int(place or 0)
    while line in expecting:
        line += 1 if place == "below" else -1
    return line


def _pattern(text: str, position: Position) -> re.Pattern[str]:
    pieces = re.split(r"\{\{(.*?)\}\}(?!\})", text)
    parts = (f"(?:{piece})" if n % 2 else re.escape(piece) for n, piece in enumerate(pieces))
    try:
        return re.compile("".join(parts))
    except re.error as error:
        raise Error(f"bad regular expression: {error.msg}", position) from None
