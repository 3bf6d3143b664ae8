"""Reads a pass pipeline into plain records. What the names mean is the pass manager's concern."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from irc.errors import Error, Position, SourceName, suggestion

_ANCHORS = ("builtin.module", "func.func", "any")
"""The ops that MLIR nests passes under. Each of ours finds its own work in the module."""

_TERMINALS = {
    "NAME": "a name",
    "WORD": "a value",
    "COMMA": "','",
    "RBRACE": "'}'",
    "RPAR": "')'",
}


@dataclass(frozen=True)
class Word:
    text: str
    position: Position


@dataclass(frozen=True)
class Option:
    name: Word
    values: tuple[Word, ...]
    """Empty for a bare flag."""


@dataclass(frozen=True)
class PassCall:
    name: Word
    options: tuple[Option, ...]


def parse_pipeline(text: str) -> list[PassCall]:
    """The passes in the order in which they run."""
    source = SourceName.of("<pipeline>", text)
    calls, pending = [], [_parse(source)]
    while pending:
        tree = pending.pop()
        words, subtrees = _parts(tree, source)
        if tree.data == "call":
            options = (_parts(option, source)[0] for option in subtrees)
            calls.append(PassCall(words[0], tuple(Option(o[0], tuple(o[1:])) for o in options)))
            continue
        if tree.data == "nested" and (anchor := words[0]).text not in _ANCHORS:
            hint = suggestion(anchor.text, _ANCHORS) or "; a pass takes its options in braces"
            raise Error(f"cannot nest passes under '{anchor.text}'{hint}", anchor.position)
        pending += reversed(subtrees)
    return calls


def _parse(source: SourceName) -> Tree[Token]:
    parser: Any = _parser().parse_interactive(source.text)
    try:
        return cast(Tree[Token], parser.resume_parse())
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = len(source.text) if at_end else error.pos_in_stream or 0
        accepted = parser.accepts()
    expected = " or ".join(words for name, words in _TERMINALS.items() if name in accepted)
    found = "the end" if at_end else repr(source.text[offset])
    hint = "; spaces separate options, and commas the values of one" if found == "'='" else ""
    raise Error(f"expected {expected}, got {found}{hint}", _position(source, offset))


def _parts(tree: Tree[Token], source: SourceName) -> tuple[list[Word], list[Tree[Token]]]:
    words = [
        Word(child[1:-1] if child.type == "STRING" else str(child), _position(source, start))
        for child in tree.children
        if isinstance(child, Token) and (start := child.start_pos) is not None
    ]
    return words, [child for child in tree.children if isinstance(child, Tree)]


def _position(source: SourceName, offset: int) -> Position:
    line_start = source.text.rfind("\n", 0, offset) + 1
    return Position(source, source.text.count("\n", 0, offset) + 1, offset - line_start + 1)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_suffix(".lark").read_text(encoding="utf-8")
    return Lark(grammar, start="pipeline", parser="lalr")
