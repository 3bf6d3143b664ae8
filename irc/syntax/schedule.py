"""The `.sched` text, to and from steps. What the steps mean is the schedule's concern."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput

from irc.errors import Error, Position, SourceName
from irc.syntax.source import normalize

VERSIONS = (1, 2)
"""The second adds parameters. A schedule is written in the first that can hold it."""
DECLARATIONS = ("param", "order", "require")


class Reference(str):
    """A parameter's name after `$`, which stands for its value."""

    @property
    def name(self) -> str:
        return self[1:]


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
        if self.primitive == "require":
            return " ".join(map(str, [self.primitive, *self.arguments]))
        options = (
            f"{key}={','.join(map(_word, value if isinstance(value, tuple) else [value]))}"
            for key, value in self.options.items()
        )
        return " ".join([self.primitive, *map(_word, self.arguments), *options])

    @property
    def references(self) -> list[Reference]:
        options = (
            value if isinstance(value, tuple) else [value] for value in self.options.values()
        )
        return [word for word in chain(self.arguments, *options) if isinstance(word, Reference)]

    @property
    def is_parametric(self) -> bool:
        return self.primitive in DECLARATIONS or bool(self.references)

    def __str__(self) -> str:
        return self.action if self.stage is None else f"{_word(self.stage)}: {self.action}"


def format_steps(steps: Sequence[Step]) -> str:
    lines, stage = [f"version {VERSIONS[any(step.is_parametric for step in steps)]}"], None
    for step in steps:
        if step.stage != stage and step.stage is not None:
            lines += ["", f"{_word(step.stage)}:"]
        stage = step.stage
        lines.append(step.action if step.primitive in DECLARATIONS else f"  {step.action}")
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
    stage, has_parameters = None, False
    parts: list[Any] = [part for line in tree.children for part in line.children]
    for part in parts:
        if part.data == "stage":
            stage = str(_value(part.children[0], source))
            continue
        step = _step(part.children, stage, source, has_parameters)
        if step.primitive == "version":
            _check_version(step, is_first=part is parts[0])
            has_parameters = step.arguments != (1,)
        elif step.primitive in DECLARATIONS:
            if not has_parameters:
                raise Error("parameters need `version 2` as the first line", step.position)
            if step.primitive == "require" and part.data != "requirement":
                raise Error("expected a constraint, on a line of its own", step.position)
            steps.append(replace(step, stage=None))
        else:
            steps.append(step)
    return steps


def _step(parts: list[Any], stage: str | None, source: SourceName, has_parameters: bool) -> Step:
    def value(token: Token) -> Value:
        is_reference = has_parameters and token.startswith("$")
        return Reference(token) if is_reference else _value(token, source)

    primitive, *rest = parts
    if primitive.type == "REQUIREMENT":
        text = primitive.removeprefix("require").strip()
        return Step("require", None, (text,), {}, _position(primitive, source))
    options: dict[str, Option] = {}
    for key, *words in (part.children for part in rest if not isinstance(part, Token)):
        if key in options:
            raise Error(f"'{key}' is given twice", _position(key, source))
        values = tuple(map(value, words))
        options[str(key)] = values if len(values) > 1 else values[0]
    arguments = tuple(value(part) for part in rest if isinstance(part, Token))
    return Step(str(primitive), stage, arguments, options, _position(primitive, source))


def _check_version(step: Step, is_first: bool) -> None:
    if not is_first:
        raise Error("the version must come first", step.position)
    if step.arguments not in [(version,) for version in VERSIONS] or step.options:
        known = " and ".join(map(str, VERSIONS))
        raise Error(f"this irc reads versions {known} of the schedule format", step.position)


def _value(token: Token, source: SourceName) -> Value:
    try:
        if token.type == "STRING":
            return str(json.loads(token))
        return int(token) if re.fullmatch(r"[+-]?[0-9]+", token) else str(token)
    except ValueError:
        raise Error("cannot read this value", _position(token, source)) from None


def _word(value: Value) -> str:
    if isinstance(value, int | Reference):
        return str(value)
    plain = re.fullmatch(r"[A-Za-z_%][\w.]*|[0-9]+\.\.[0-9]+", value, re.ASCII)
    return str(value) if plain else json.dumps(value)


def _position(token: Token, source: SourceName) -> Position:
    return Position(source, token.line or 1, token.column or 1)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_suffix(".lark").read_text(encoding="utf-8")
    return Lark(grammar, start="schedule", parser="lalr")
