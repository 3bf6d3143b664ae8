"""A small language for an op's syntax, in the manner of MLIR's assembly formats.

    " $source[$indices] {attributes} : {type source}"

`$name` is a group of operands, `{name arguments}` is a directive, and `<? ... ?>` is optional.
The rest is literal. A space is printed only between two parts that are not empty.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from irc.syntax.reader import Draft, at_operand, read_value
from irc.syntax.registry import OPS, shape_of_op
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer

_PARTS = re.compile(r"\{[^}]*\}|<\?|\?>|->|\$?\w+|.")
_CLOSERS = {"(": ")", "[": "]"}


class Piece:
    """A part of an op's syntax. A directive's constructor takes the words after its name."""

    SHOWS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *names: str) -> None:
        self.names = names
        self.name = names[0] if names else ""

    def shown(self) -> Sequence[str]:
        """The properties that this piece writes, which `{attributes}` therefore leaves out."""
        return self.SHOWS

    def starts(self, text: Cursor) -> bool:
        """Whether this piece comes next. Only the first piece of an optional part is asked."""
        raise NotImplementedError

    def read(self, op: Draft, text: Cursor) -> None:
        raise NotImplementedError

    def write(self, out: Writer, op: Any) -> str:
        raise NotImplementedError


class PropertyPiece(Piece):
    """A piece whose first argument is the property that it writes."""

    def shown(self) -> Sequence[str]:
        return [self.name]


P = TypeVar("P", bound=type[Piece])
_DIRECTIVES: dict[str, type[Piece]] = {}


def directive(name: str) -> Callable[[P], P]:
    def register(piece: P) -> P:
        _DIRECTIVES[name] = piece
        return piece

    return register


class Literal(Piece):
    def starts(self, text: Cursor) -> bool:
        return text.at(self.name)

    def read(self, op: Draft, text: Cursor) -> None:
        text.expect(self.name)

    def write(self, out: Writer, op: Any) -> str:
        return self.name


class Operands(Piece):
    def starts(self, text: Cursor) -> bool:
        return at_operand(text)

    def read(self, op: Draft, text: Cursor) -> None:
        fields = shape_of_op(OPS[op.name]).operands
        if next(field.repeat for field in fields if field.name == self.name) != "*":
            op.operands[self.name] = [read_value(text)]
        elif text.next.type == "VALUE":
            op.operands[self.name] = text.several(read_value)

    def write(self, out: Writer, op: Any) -> str:
        return out.uses(out.group(op, self.name))


@directive("attributes")
class Attributes(Piece):
    """The attribute dictionary, after the words that the directive names."""

    elided: Sequence[str] = ()

    def read(self, op: Draft, text: Cursor) -> None:
        if text.at(self.name or "{"):
            text.expect(*self.names)
            op.attributes |= op.reader.dictionary(text)

    def write(self, out: Writer, op: Any) -> str:
        entries = out.attributes(op, self.elided)
        return " ".join([*self.names, entries]) if entries else ""


class Series(Piece):
    """Pieces in a row, each with the space before it, in brackets if it has a name."""

    def __init__(self, parts: Iterator[str], opener: str = "") -> None:
        super().__init__(opener)
        self.pieces: list[tuple[str, Piece]] = []
        space = ""
        for part in parts:
            if part in ("?>", *_CLOSERS.values()):
                break
            if part != " ":
                self.pieces.append((space, _piece(part, parts)))
            space = " " * (part == " ")

    def leaves(self) -> Iterator[Piece]:
        for _, piece in self.pieces:
            yield from piece.leaves() if isinstance(piece, Series) else [piece]

    def starts(self, text: Cursor) -> bool:
        return text.at(self.name) if self.name else self.pieces[0][1].starts(text)

    def read(self, op: Draft, text: Cursor) -> None:
        inner = text.enter(self.name) if self.name else text
        for _, piece in self.pieces:
            piece.read(op, inner)
        if self.name:
            inner.finish()

    def write(self, out: Writer, op: Any) -> str:
        text = pending = ""
        for space, piece in self.pieces:
            pending = pending or space
            if written := piece.write(out, op):
                text, pending = text + pending + written, ""
        return f"{self.name}{text}{_CLOSERS[self.name]}" if self.name else text


class Optional(Series):
    """It is written if its first piece that is not a literal has something to write."""

    def read(self, op: Draft, text: Cursor) -> None:
        if self.starts(text):
            super().read(op, text)

    def write(self, out: Writer, op: Any) -> str:
        anchor = next(piece for piece in self.leaves() if not isinstance(piece, Literal))
        return super().write(out, op) if anchor.write(out, op) else ""


def _piece(part: str, rest: Iterator[str]) -> Piece:
    if part == "<?":
        return Optional(rest)
    if part in _CLOSERS:
        return Series(rest, part)
    if part[0] == "{":
        name, *arguments = part[1:-1].split()
        return _DIRECTIVES[name](*arguments)
    return Operands(part[1:]) if part[0] == "$" else Literal(part)


class Template:
    """All that follows an op's name. It is compiled when it is first used."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _series(self) -> Series:
        series = Series(iter(_PARTS.findall(self._text)))
        shown = [name for piece in series.leaves() for name in piece.shown()]
        for piece in series.leaves():
            if isinstance(piece, Attributes):
                piece.elided = shown
        return series

    def read(self, op: Draft, text: Cursor) -> None:
        self._series.read(op, text)

    def write(self, out: Writer, op: Any) -> str:
        return self._series.write(out, op)
