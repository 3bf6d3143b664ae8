"""Runs the Lark grammar, and walks the tree of tokens that it gives."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken
from xdsl.dialects.builtin import i64
from xdsl.utils.exceptions import VerifyException

from irc.errors import Diagnostic, Error, Position, SourceName, note
from irc.syntax.literals import integer_of, string_of
from irc.syntax.resources import split_resources

T = TypeVar("T")

_CLOSERS = {"LPAR": ")", "LSQB": "]", "LBRACE": "}", "HEAD": ">", "SHAPED": ">"}
_LONG_HEX = re.compile(r'dense<"0x([0-9a-fA-F]{256,}+)"')


class Group(Token):
    """A pair of brackets with what they hold. As a token it is the opener: `(` or `tensor<`."""

    __slots__ = ("items", "opener")

    opener: Token
    items: list[Token]
    """The closer is the last."""


class _Grouping(Transformer[Token, list[Token]]):
    def start(self, items: list[Token]) -> list[Token]:
        return items

    def group(self, items: list[Token]) -> Group:
        opener = items[0]
        text = opener.value if len(opener) == 1 else f"{opener.partition('<')[0].rstrip()}<"
        group = Group.new_borrow_pos(opener.type, text, opener)
        group.opener, group.items, group.end_pos = opener, items[1:], items[-1].end_pos
        return group


@cache
def _lark() -> Lark:
    grammar = Path(__file__).with_name("mlir.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_Grouping())


class Source:
    """A file's text and resources. The lexer sees it without the digits of long constants."""

    def __init__(self, text: str, name: str, first_line: int) -> None:
        self.text, self.blobs = split_resources(text, name, first_line)
        self.name = SourceName.of(name, "\n" * (first_line - 1) + self.text)
        self._lines_before = first_line - 1
        self._cuts: list[int] = []
        self._removed = [0]

    def tokens(self) -> Cursor:
        parts, start = [], 0
        for found in _LONG_HEX.finditer(self.text):
            parts.append(self.text[start : found.start(1)])
            start = found.end(1)
            self._cuts.append(found.start(1) - self._removed[-1])
            self._removed.append(self._removed[-1] + start - found.start(1))
        text = "".join([*parts, self.text[start:]]).rstrip()
        end = Token("END", "", len(text), text.count("\n") + 1, len(text) - text.rfind("\n"))
        try:
            items: Any = _lark().parse(text)
        except UnexpectedCharacters as error:
            quote = Token("MARK", '"', error.pos_in_stream, error.line, error.column)
            raise self.error(quote, "this string does not end on its line") from None
        except UnexpectedToken as error:
            raise self._unbalanced(error, end) from None
        return Cursor(self, [*items, end])

    def offset(self, lexed: int | None) -> int:
        """Where a place in what the lexer saw lies in `text`."""
        assert lexed is not None
        return lexed + self._removed[bisect_left(self._cuts, lexed)]

    def between(self, first: Token, last: Token) -> str:
        return self.text[self.offset(first.start_pos) : self.offset(last.end_pos)]

    def position(self, token: Any) -> Position:
        line_start = self.offset(token.start_pos - token.column + 1)
        column = self.offset(token.start_pos) - line_start + 1
        return Position(self.name, self._lines_before + token.line, column)

    def error(self, token: Token, message: str, *notes: Diagnostic) -> Error:
        return Error(message, self.position(token), notes)

    @contextmanager
    def blaming(self, token: Token, prefix: str = "") -> Iterator[None]:
        """Reports a malformed literal or a failed check at `token`."""
        try:
            yield
        except (ValueError, VerifyException) as problem:
            raise self.error(token, prefix + " ".join(str(problem).split())) from None

    def _unbalanced(self, error: Any, end: Token) -> Error:
        found = end if error.token.type == "$END" else error.token
        stack = error.interactive_parser.parser_state.value_stack
        openers = [item for item in stack if type(item) is Token and item.type in _CLOSERS]
        if not openers:
            return self.error(found, f"found {describe(found)}, but no bracket is open")
        opened = note(f"to close this {describe(openers[-1])}", self.position(openers[-1]))
        expected = _CLOSERS[openers[-1].type]
        return self.error(found, f"expected '{expected}', found {describe(found)}", opened)


def describe(token: Token) -> str:
    if token.type == "END":
        return "the end of the file"
    text = token.value.partition("\n")[0]
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


class Cursor:
    """A place among the tokens of one group. `next` is the closer once they have run out."""

    __slots__ = ("index", "items", "next", "source")

    def __init__(self, source: Source, items: list[Token], index: int = 0) -> None:
        self.source, self.items, self.index, self.next = source, items, index, items[index]

    @property
    def done(self) -> bool:
        return self.index == len(self.items) - 1

    @property
    def previous(self) -> Token:
        return self.items[self.index - 1]

    def ahead(self, count: int) -> Token:
        return self.items[min(self.index + count, len(self.items) - 1)]

    def advance(self) -> Token:
        token = self.next
        self.index += 1
        self.next = self.items[self.index]
        return token

    def at(self, text: str) -> bool:
        return bool(self.next.value == text)

    def accept(self, text: str) -> bool:
        if self.next.value != text:
            return False
        self.advance()
        return True

    def expect(self, *texts: str) -> None:
        for text in texts:
            if not self.accept(text):
                raise self.expected(f"'{text}'")

    def take(self, kind: str, what: str) -> Token:
        """The next token, which must be of the grammar's terminal `kind`."""
        if self.next.type != kind:
            raise self.expected(what)
        return self.advance()

    def enter(self, opener: str) -> Cursor:
        """Steps over a group, and gives a cursor inside it."""
        group = self.next
        if group.value != opener or not isinstance(group, Group):
            raise self.expected(f"'{opener}'")
        self.advance()
        return Cursor(self.source, group.items)

    def finish(self) -> None:
        if not self.done:
            raise self.expected(describe(self.items[-1]))

    def one(self, opener: str, read: Callable[[Cursor], T]) -> T:
        """A group that holds one thing."""
        inner = self.enter(opener)
        found = read(inner)
        inner.finish()
        return found

    def several(self, read: Callable[[Cursor], T]) -> list[T]:
        """One or more things, with commas between."""
        found = [read(self)]
        while self.accept(","):
            found.append(read(self))
        return found

    def rest(self, read: Callable[[Cursor], T]) -> list[T]:
        """The rest of the group, as a list with commas."""
        found = [] if self.done else self.several(read)
        if not self.done:
            raise self.expected(f"',' or {describe(self.items[-1])}")
        return found

    def list_in(self, opener: str, read: Callable[[Cursor], T]) -> list[T]:
        return self.enter(opener).rest(read)

    def number(self) -> str:
        sign = "-" * self.accept("-")
        return sign + str(self.take("NUMBER", "a number").value)

    def integer(self) -> int:
        first = self.next
        with self.source.blaming(first):
            value = integer_of(self.number(), i64)
        if value >= 1 << 63:
            raise self.source.error(first, f"{value} is out of range for i64")
        return value

    def string(self) -> str:
        token = self.take("STRING", "a string")
        with self.source.blaming(token):
            return string_of(token.value)

    def word(self, what: str = "a name") -> str:
        """An identifier, or a string in its place."""
        return self.string() if self.next.type == "STRING" else str(self.take("WORD", what).value)

    def symbol(self) -> str:
        token = self.take("SYMBOL", "a symbol such as @name")
        with self.source.blaming(token):
            return string_of(token[1:]) if token[1] == '"' else token[1:]

    def expected(self, what: str) -> Error:
        return self.source.error(self.next, f"expected {what}, found {describe(self.next)}")
