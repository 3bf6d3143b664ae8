"""Lines of Python in nested blocks, and the names that are in scope there."""

from __future__ import annotations

import builtins
import keyword
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from xdsl.ir import Operation

from irc.backends.c.names import checked_prefix, identifier
from irc.dialects.names import fresh_name
from irc.errors import Error

WIDTH = 100
_INDENT = "    "
# `site` adds its builtins only to some processes, and a name must not depend on that.
_BUILTINS = {*vars(builtins), "copyright", "credits", "exit", "help", "license", "quit"}
_MODULES = ("neuronxcc", "nisa", "nki", "nl")
_OPERATORS = ("floordiv", "mod")  # As an `Index` spells them.
_RESERVED = frozenset([*keyword.kwlist, *_BUILTINS, *_MODULES, *_OPERATORS])


def checked_name(name: str) -> str:
    """What a user wants the kernel to be called."""
    if checked_prefix(name) in _RESERVED:
        raise Error(f"cannot call the kernel {name!r}, which has a meaning in Python or in NKI")
    return name


def tuple_of(parts: Iterable[object]) -> str:
    texts = list(map(str, parts))
    return f"({texts[0]},)" if len(texts) == 1 else f"({', '.join(texts)})"


class Writer:
    """No name in the text hides another."""

    def __init__(self, origin: Operation) -> None:
        self.lines: list[tuple[str, Operation]] = []
        self.origin = origin
        """The op that the next lines stand for."""
        self._variables: dict[str, str] = {}
        self._taken, self._depth, self._statements = set(_RESERVED), 0, 0

    def name(self, hint: str | None, otherwise: str) -> str:
        """A new name, which lasts until the present scope ends."""
        return self.claim(fresh_name(identifier(hint, otherwise), self._taken))

    def claim(self, name: str) -> str:
        self._taken.add(name)
        return name

    def variable(self, hint: str | None, value: str) -> str:
        """A name for `value`, which is assigned here unless one in scope has it already."""
        if value not in self._variables:
            self._variables[value] = self.name(hint, "bound")
            self.line(f"{self._variables[value]} = {value}")
        return self._variables[value]

    def line(self, text: str = "") -> None:
        self._statements += bool(text) and not text.startswith("#")
        self.lines.append((_INDENT * self._depth + text if text else "", self.origin))

    def paragraph(self) -> None:
        if (last := self.lines[-1][0].strip()) and last[0] != "#" and last[-1] != ":":
            self.line()

    def call(self, head: str, arguments: Sequence[str], tail: str = "") -> None:
        """On one line if that fits, or else the arguments on one, or else each on its own."""
        room, listed = WIDTH - len(_INDENT) * self._depth, ", ".join(arguments)
        if len(whole := f"{head}({listed}){tail}") <= room:
            self.line(whole)
            return
        self.line(f"{head}(")
        for row in [listed] if len(_INDENT + listed) <= room else [f"{a}," for a in arguments]:
            self.line(_INDENT + row)
        self.line(f"){tail}")

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = set(self._taken), dict(self._variables)
        yield
        self._taken, self._variables = outer

    @contextmanager
    def indented(self) -> Iterator[None]:
        before = self._statements
        self._depth += 1
        with self.scope():
            yield
        if self._statements == before:
            self.line("pass")
        self._depth -= 1

    def block(self, head: str) -> AbstractContextManager[None]:
        self.line(f"{head}:")
        return self.indented()
