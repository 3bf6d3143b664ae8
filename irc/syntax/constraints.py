"""The text of a constraint between parameters, as a test of their values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from irc.errors import Error, Position, suggestion
from irc.limits import MAX_NESTING

Values = Mapping[str, Any]
Term = Callable[[Values], Any]


def _before(order: Sequence[str], *names: str) -> bool:
    return all(order.index(a) < order.index(b) for a, b in pairwise(names))


def _on_integers(function: Callable[..., object]) -> Callable[..., object]:
    def checked(*values: object) -> object:
        if not all(isinstance(value, int) for value in values):
            raise TypeError("arithmetic takes integers")
        return function(*values)

    return checked


_ARITHMETIC = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv,
    "%": operator.mod, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_BINARY = {"==": operator.eq, "!=": operator.ne} | {
    symbol: _on_integers(function) for symbol, function in _ARITHMETIC.items()
}
_UNARY = {"not": operator.not_, "-": _on_integers(operator.neg)}
_FUNCTIONS = {"before": _before, "min": _on_integers(min), "max": _on_integers(max)}


@dataclass(frozen=True)
class Constraint:
    text: str
    position: Position | None
    parameters: Mapping[str, Position | None]
    """Those that it mentions, and where."""
    names: Mapping[str, Position | None]
    """The bare words in it."""
    term: Term

    def holds(self, values: Values) -> bool:
        try:
            return bool(self.term(values))
        except (TypeError, ValueError, IndexError, ZeroDivisionError, AttributeError) as problem:
            given = ", ".join(f"{name} = {values[name]}" for name in self.parameters)
            raise Error(f"cannot evaluate this for {given}: {problem}", self.position) from None


def parse_constraint(text: str, position: Position | None, offset: int = 0) -> Constraint:
    """`text` starts `offset` columns after `position`."""

    def place(column: int | None) -> Position | None:
        shift = offset and offset + (column or 1) - 1
        return position and replace(position, column=position.column + shift)

    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        usage = "a constraint is like `$a * $b <= 24` or `before($order, i, j)`"
        raise Error(f"cannot read this constraint; {usage}", place(error.column)) from None
    parameters: dict[str, Position | None] = {}
    names: dict[str, Position | None] = {}

    def term(node: Tree[Token], depth: int) -> Term:
        if depth > MAX_NESTING:
            raise Error(f"this constraint is nested more than {MAX_NESTING} deep", position)
        word = next((child for child in node.children if isinstance(child, Token)), Token("", ""))
        parts = [term(child, depth + 1) for child in node.children if isinstance(child, Tree)]
        match node.data, str(word):
            case "integer", digits:
                return lambda _: int(digits)
            case "name", name:
                names.setdefault(name, place(word.column))
                return lambda _: name
            case "parameter", reference:
                parameters.setdefault(reference[1:], place(word.column))
                return operator.itemgetter(reference[1:])
            case "binary", "and":
                return lambda values: all(part(values) for part in parts)
            case "binary", "or":
                return lambda values: any(part(values) for part in parts)
            case "call", name if name not in _FUNCTIONS:
                hint = suggestion(name, _FUNCTIONS)
                raise Error(f"there is no function '{name}'{hint}", place(word.column))
        tables: dict[str, Any] = {"binary": _BINARY, "unary": _UNARY, "call": _FUNCTIONS}
        function = operator.getitem if node.data == "item" else tables[node.data][word]
        return lambda values: function(*[part(values) for part in parts])

    return Constraint(text, position, parameters, names, term(tree, 0))


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_suffix(".lark").read_text(encoding="utf-8")
    return Lark(grammar, start="either", parser="lalr")
