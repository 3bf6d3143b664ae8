"""Lines of C in nested blocks, and the names that are in scope there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from irc.backends.c.expressions import Expression
from irc.backends.c.names import RESERVED, identifier
from irc.dialects.names import fresh_name
from irc.index import Index

WIDTH = 100
_INDENT = "  "
_BREAKS = (
    " ? ", " : ", " return ", "] = ", " += ", ", ", " || ", " && ", " | ", " + ", " - ", " * "
)  # fmt: skip
"""Where a long line is cut, the best first. The cut is before an operator, unless it assigns."""
_BREAK = re.compile(f"(?=({'|'.join(map(re.escape, _BREAKS))}))")


class Writer:
    """The body of one function. No name in it hides another."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.lines: list[str] = []
        self.parts: dict[Index, Expression] = {}
        """The index expressions that have a name here."""
        self._taken, self._depth, self._numbers = {*RESERVED, *taken}, 1, count()

    def name(self, hint: str | None) -> str:
        """A new name, which lasts until the present block ends."""
        name = fresh_name(identifier(hint, "v") if hint else f"v{next(self._numbers)}", self._taken)
        self._taken.add(name)
        return name

    def reserve(self, names: Iterable[str]) -> None:
        self._taken.update(names)

    def line(self, text: str) -> None:
        self.lines += wrapped(text, _INDENT * self._depth)

    def comment(self, text: str) -> None:
        if self.lines and not self.lines[-1].endswith("{") and "//" not in self.lines[-1]:
            self.lines.append("")
        self.lines.append(f"{_INDENT * self._depth}// {text}")

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = set(self._taken), dict(self.parts)
        yield
        self._taken, self.parts = outer

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        if head == "else":
            self.lines[-1] += " else {"
        else:
            self.line(f"{head} {{")
        self._depth += 1
        with self.scope():
            yield
        self._depth -= 1
        self.line("}")

    def function(self, head: str, parameters: Iterable[str]) -> str:
        """The lines as a definition. `head` is all that comes before the parameters."""
        *above, last = head.split("\n")
        listed = ", ".join(parameters) or "void"
        return "\n".join([*above, *wrapped(f"{last}({listed}) {{", ""), *self.lines, "}\n"])


def wrapped(text: str, indent: str) -> list[str]:
    """Cuts a statement between its outermost parts."""
    lines, continued = [], indent + _INDENT * 2
    while len(indent + text) > WIDTH and (cut := _best_cut(text, WIDTH - len(indent))):
        lines.append(indent + text[:cut])
        text, indent = text[cut + 1 :], continued
    return [*lines, indent + text]


def _best_cut(text: str, room: int) -> int | None:
    cuts = []
    for found in _BREAK.finditer(text, room // 8):
        mark, at = found[1], found.start()
        if (cut := at + len(mark) - 1 if mark[-2] in "=," else at) > room:
            break
        depth = sum(text.count(b, 0, cut) for b in "([{") - sum(
            text.count(b, 0, cut) for b in ")]}"
        )
        cuts.append((-depth, -_BREAKS.index(mark), cut))
    return max(cuts)[-1] if cuts else None
