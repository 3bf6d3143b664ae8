"""What a schedule's `param`, `order` and `require` lines mean, and giving parameters values."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from irc.errors import Error, Position, SourceName, suggestion
from irc.limits import MAX_ORDER_NAMES
from irc.schedule.grids import Grid, Orders
from irc.syntax.constraints import Constraint, parse_constraint
from irc.syntax.schedule import DECLARATIONS, Option, Reference, Step, Value

_CONDITION = "when"


def grid_of(steps: Sequence[Step]) -> Grid:
    values: dict[str, Sequence[Any]] = {}
    for step in (step for step in steps if step.primitive in ("param", "order")):
        if step.arguments or not step.options:
            raise Error(f"expected a line like `{step.primitive} NAME=a,b,c`", step.position)
        for name, given in step.options.items():
            if name in values or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise Error(f"expected a new name for a parameter, got '{name}'", step.position)
            values[name] = _values_of(step, _each(given))
    constraints = [_constraint(step, values) for step in steps if step.primitive == "require"]
    for step in steps:
        for reference in step.references:
            _require_known(reference.name, values, step.position)
    return Grid(values, constraints)


def bind(steps: Sequence[Step], grid: Grid, values: Mapping[str, Any]) -> Iterator[Step]:
    """The steps with `values` in place of the references. An order takes several places."""
    for name in values:
        _require_known(name, grid.values, None)
    if missing := [name for name in grid.values if name not in values]:
        raise Error(f"expected values for the parameters {', '.join(missing)}")
    if constraint := grid.violated(values):
        raise Error(f"these values break `{constraint.text}`", constraint.position)

    def resolved(words: Iterable[Value]) -> tuple[Value, ...]:
        given = (values[word.name] if isinstance(word, Reference) else word for word in words)
        return tuple(word for value in given for word in _each(value))

    for step in (step for step in steps if step.primitive not in DECLARATIONS):
        options = {key: resolved(_each(value)) for key, value in step.options.items()}
        if 0 not in options.pop(_CONDITION, ()):
            plain = {key: words if len(words) > 1 else words[0] for key, words in options.items()}
            yield replace(step, arguments=resolved(step.arguments), options=plain)


def _each(value: Option) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) else (value,)


def _values_of(step: Step, words: tuple[Value, ...]) -> Sequence[Any]:
    if len({*words}) < len(words) or step.references:
        raise Error("expected different values, none of which is a parameter", step.position)
    if step.primitive == "order":
        if len(words) > MAX_ORDER_NAMES:
            raise Error(f"an order has at most {MAX_ORDER_NAMES} names", step.position)
        return Orders(words)  # type: ignore[arg-type]
    ranges = [re.fullmatch(r"([0-9]{1,9})\.\.([0-9]{1,9})", str(word)) for word in words]
    if not any(ranges):
        return words
    if len(words) > 1 or not ranges[0] or int(ranges[0][1]) > int(ranges[0][2]):
        raise Error("expected one rising range, such as `1..8`", step.position)
    return range(int(ranges[0][1]), int(ranges[0][2]) + 1)


def _constraint(step: Step, values: Mapping[str, Sequence[Any]]) -> Constraint:
    (text,), position = step.arguments, step.position
    constraint = parse_constraint(str(text), position, _offset_of(str(text), position))
    words: set[str] = set()
    for name, place in constraint.parameters.items():
        _require_known(name, values, place)
        if not isinstance(own := values[name], range):
            words.update(map(str, own.names if isinstance(own, Orders) else own))
    for word, place in constraint.names.items():
        if word not in words:
            hint = f"; did you mean '${word}'?" if word in values else suggestion(word, words)
            raise Error(f"'{word}' is no value of a parameter in this constraint{hint}", place)
    return constraint


def _offset_of(text: str, position: Position | None) -> int:
    """How far after its step the text stands, if it is there letter for letter."""
    if position is None or not isinstance(position.file, SourceName):
        return 0
    line = position.file.text.split("\n")[position.line - 1]
    return max(0, line[position.column - 1 :].rfind(text))


def _require_known(name: str, values: Mapping[str, object], position: Position | None) -> None:
    if name not in values:
        raise Error(f"there is no parameter '{name}'{suggestion(name, values)}", position)
