"""The `.sched` text, to and from steps. What the steps mean is the schedule's concern."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput

from irc.errors import Error, Position, SourceName
from irc.syntax.source import normalize

VERSION = 1

Value = str | int
Option = Value | tuple[Value, ...]


@dataclass(frozen=True)
class Step:
    """A primitive applied to a stage. Without a stage, it is the one that has the step's loop."""

    primitive: str
    stage: str | None
    arguments: tuple[Value, ...] = ()
    options: Mapping[str, Option] = field(default_factory=dict)
    position: Position | None = field(default=None, compare=False)

    @property
    def action(self) -> str:
        """The step's text without its stage."""
        options = (
            f"{key}={','.join(map(_word, value if isinstance(value, tuple) else [value]))}"
            for key, value in self.options.items()
        )
        return " ".join([self.primitive, *map(_word, self.arguments), *options])

    def __str__(self) -> str:
        return self.action if self.stage is None else f"{_word(self.stage)}: {self.action}"


def format_steps(steps: Iterable[Step]) -> str:
    lines, stage = [f"version {VERSION}"], None
    for step in steps:
        if step.stage != stage and step.stage is not None:
            lines += ["", f"{_word(step.stage)}:"]
        stage = step.stage
        lines.append(f"  {step.action}")
    return "\n".join([*lines, ""])


def parse_steps(text: str, name: str) -> list[Step]:
    source = SourceName.of(name, normalize(text))
    try:
        tree: Any = _parser().parse(source.text + "\n")
    except UnexpectedInput as error:
        found = source.text[error.pos_in_stream :][:1].strip()
        message = f"unexpected {repr(found) if found else 'end of the line'}"
        usage = "a step is like `split i 8 tail=peel`, and a stage like `matmul:`"
        raise Error(f"{message}; {usage}", Position(source, error.line, error.column)) from None
    steps: list[Step] = []
    stage = None
    parts: list[Any] = [part for line in tree.children for part in line.children]
    for part in parts:
        if part.data == "stage":
            stage = str(_value(part.children[0], source))
        elif (step := _step(part.children, stage, source)).primitive == "version":
            _check_version(step, is_first=part is parts[0])
        else:
            steps.append(step)
    return steps


def _step(parts: list[Any], stage: str | None, source: SourceName) -> Step:
    primitive, *rest = parts
    options: dict[str, Option] = {}
    for key, *words in (part.children for part in rest if not isinstance(part, Token)):
        if key in options:
            raise Error(f"'{key}' is given twice", _position(key, source))
        values = tuple(_value(word, source) for word in words)
        options[str(key)] = values if len(values) > 1 else values[0]
    arguments = tuple(_value(part, source) for part in rest if isinstance(part, Token))
    return Step(str(primitive), stage, arguments, options, _position(primitive, source))


def _check_version(step: Step, is_first: bool) -> None:
    if not is_first:
        raise Error("the version must come first", step.position)
    if step.arguments != (VERSION,) or step.options:
        raise Error(f"this irc reads version {VERSION} of the schedule format", step.position)


def _value(token: Token, source: SourceName) -> Value:
    try:
        if token.type == "STRING":
            return str(json.loads(token))
        return int(token) if re.fullmatch(r"[+-]?[0-9]+", token) else str(token)
    except ValueError:
        raise Error("cannot read this value", _position(token, source)) from None


def _word(value: Value) -> str:
    plain = isinstance(value, int) or re.fullmatch(r"[A-Za-z_%][\w.]*", value, re.ASCII)
    return str(value) if plain else json.dumps(value)


def _position(token: Token, source: SourceName) -> Position:
    return Position(source, token.line or 1, token.column or 1)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_suffix(".lark").read_text(encoding="utf-8")
    return Lark(grammar, start="schedule", parser="lalr")
