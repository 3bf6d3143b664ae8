"""YAML whose values know their place. No tag is acted on, so loading can run no code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import isfinite
from pathlib import Path
from typing import Any

import yaml

from irc.errors import Diagnostic, Error, Position, SourceName, note, suggestion
from irc.syntax.source import read_source

_CORE_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = ("str", "int", "float", "bool", "null", "seq", "map", "merge", "timestamp", "value")
_LARGEST = 1 << 62
_LONGEST_SHOWN = 40


def load(path: Path) -> Entry:
    text = read_source(path)
    file = SourceName.of(str(path), text)
    if spaced := re.search(r"^[^#\n]*?(^ *|[:-])\N{NO-BREAK SPACE}", text, re.MULTILINE):
        position = _position_at(file, spaced.end() - 1)
        raise Error("this is a no-break space, where YAML needs an ordinary one", position)
    try:
        documents = [*yaml.compose_all(text, yaml.SafeLoader)]
    except yaml.MarkedYAMLError as error:
        position = _position(file, error.problem_mark or error.context_mark)
        began = error.context and error.context_mark
        notes = [note(error.context, _position(file, began))] if began else []
        raise Error(f"this is not valid YAML: {error.problem}", position, notes) from None
    except yaml.reader.ReaderError as error:
        position = _position_at(file, error.position)
        raise Error(f"YAML forbids the character U+{error.character:04X}", position) from None
    except RecursionError:
        raise Error("this YAML is nested too deeply", Position(file, 1, 1)) from None
    entries = [Entry(node, file, "") for node in documents if node.value != ""]
    if not entries:
        raise Error("this file is empty", Position(file, 1, 1))
    if len(entries) > 1:
        raise entries[1].error("expected one YAML document, and this is a second")
    return entries[0]


@dataclass(frozen=True)
class Entry:
    node: Any
    file: SourceName
    key: str
    """The way to it from the top, as in `memories.sram.ports[0].name`."""

    def __post_init__(self) -> None:
        if (tag := self.node.tag.removeprefix(_CORE_TAG)) not in _PLAIN_TAGS:
            raise self.error(f"the tag {tag!r} is not allowed")

    @property
    def position(self) -> Position:
        return _position(self.file, self.node.start_mark)

    def error(self, message: str, *notes: Diagnostic) -> Error:
        return Error(f"{self.key}: {message}" if self.key else message, self.position, notes)

    def expected(self, what: str) -> Error:
        kinds = {"sequence": "a list", "mapping": "a mapping"}
        got = kinds.get(self.node.id) or repr(self.node.value[:_LONGEST_SHOWN])
        return self.error(f"expected {what}, got {'nothing' if self.is_null else got}")

    # Scalars

    @property
    def is_null(self) -> bool:
        return bool(self.node.tag == f"{_CORE_TAG}null")

    @property
    def is_scalar(self) -> bool:
        return bool(self.node.id == "scalar")

    def text(self, what: str = "text") -> str:
        if not self.is_scalar or self.is_null:
            raise self.expected(what)
        return str(self.node.value).encode(errors="replace").decode().strip()

    def choice(self, choices: Collection[str]) -> str:
        what = f"one of {', '.join(choices)}"
        if (text := self.text(what)) not in choices:
            raise self.expected(what)
        return text

    def flag(self) -> bool:
        value = yaml.SafeLoader.bool_values.get(self.text("true or false").lower())
        if value is None:
            raise self.expected("true or false")
        return bool(value)

    def number(self, what: str = "a number, 0 or more") -> float:
        """YAML 1.1 takes `1e3` for text, but nobody who writes it does."""
        text = self.text(what)
        try:
            value = float(int(text, 16) if text.startswith("0x") else text)
        except (ValueError, OverflowError):
            raise self.expected(what) from None
        if not (isfinite(value) and 0 <= value <= _LARGEST):
            raise self.expected(what)
        if re.fullmatch(r"0[0-7]+", text) and value >= 8:
            raise self.error(f"YAML may read {text} as octal; leave out the leading zero")
        return value

    def integer(self, least: int = 0) -> int:
        value = self.number(what := f"a whole number, {least} or more")
        if value < least or not value.is_integer():
            raise self.expected(what)
        return int(value)

    def words(self) -> list[Entry]:
        """The parts of text such as `OY, all`, or of a list that says the same."""
        if not self.is_scalar:
            return self.items()
        parts = self.text().split(",")
        node = self.node
        return [replace(self, node=yaml.ScalarNode(node.tag, p, node.start_mark)) for p in parts]

    def pair(self, example: str) -> tuple[Entry, Entry]:
        if len(words := self.words()) != 2:
            raise self.expected(f"a pair such as '{example}', on a line of its own")
        return words[0], words[1]

    # Collections

    def items(self) -> list[Entry]:
        if self.is_null:
            return []
        if self.node.id != "sequence":
            raise self.expected("a list")
        return [Entry(n, self.file, f"{self.key}[{at}]") for at, n in enumerate(self.node.value)]

    def members(self) -> list[tuple[Entry, Entry]]:
        """Each key and its value."""
        try:
            return [] if self.is_null else [*self._members()]
        except RecursionError:
            raise self.error("this mapping is merged into itself") from None

    def fields(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Entry]:
        """An optional key that has no value counts as absent."""
        known, found = (*required, *optional), {}
        for key, value in self.members():
            if (name := key.text()) not in known:
                raise key.error(f"unknown key {name!r}{suggestion(name, known)}")
            if name in required or not value.is_null:
                found[name] = value
        if missing := [name for name in required if name not in found]:
            raise self.error(f"the key {missing[0]!r} is missing")
        return found

    def has(self, name: str) -> bool:
        return any(key.text() == name for key, _ in self.members())

    def _members(self) -> Iterator[tuple[Entry, Entry]]:
        @cache
        def flattened(node: Any) -> dict[str, tuple[Any, Any]]:
            if node.id != "mapping":
                raise replace(self, node=node).expected("a mapping")
            merged, own = {}, {}
            for key, value in node.value:
                name = replace(self, node=key).text("a key")
                if key.tag == f"{_CORE_TAG}merge":
                    for source in reversed(value.value) if value.id == "sequence" else [value]:
                        merged.update(flattened(source))
                elif name in own:
                    raise replace(self, node=key).error(f"the key {name!r} is given twice")
                else:
                    own[name] = key, value
            return merged | own

        for name, (key, value) in flattened(self.node).items():
            path = f"{self.key}.{name}" if self.key else name
            yield replace(self, node=key), Entry(value, self.file, path)


def _position_at(file: SourceName, offset: int) -> Position:
    text = file.text
    return Position(file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


def _position(file: SourceName, mark: Any) -> Position:
    return Position(file, mark.line + 1, mark.column + 1)
