"""C expressions, with the brackets that they need and those that a reader would miss."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import partial, reduce

from irc.index import Index


class Binding(IntEnum):
    CHOICE = auto()
    OR = auto()
    AND = auto()
    COMPARISON = auto()
    BITS = auto()
    SUM = auto()
    PRODUCT = auto()
    UNARY = auto()
    ATOM = auto()


_OPERATORS = {
    "||": (Binding.OR, Binding.COMPARISON),
    "&&": (Binding.AND, Binding.AND),
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], (Binding.COMPARISON, Binding.SUM)),
    **dict.fromkeys(["&", "|", "^", "<<", ">>"], (Binding.BITS, Binding.UNARY)),
    **dict.fromkeys("+-", (Binding.SUM, Binding.SUM)),
    **dict.fromkeys("*/%", (Binding.PRODUCT, Binding.PRODUCT)),
}
"""How tightly each binds, and the loosest operand that goes without brackets."""


@dataclass(frozen=True, eq=False)
class Expression:
    text: str
    type: str | None = None
    """Its type in C, where that is certain."""
    binding: Binding = Binding.ATOM
    reads: frozenset[tuple[Hashable, Index]] = frozenset()
    """The buffers and positions that it reads when it is evaluated."""
    is_simple: bool = False
    """Whether it is a constant or a variable that never changes, and so may be repeated."""
    addends: tuple[Expression, Expression] | None = None
    """Those of a sum."""

    def __str__(self) -> str:
        return self.text

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def simple(text: str, type: str | None = None) -> Expression:
    binding = Binding.UNARY if text.startswith("-") else Binding.ATOM
    return Expression(text, type, binding, is_simple=True)


TRUE, FALSE = simple("true", "bool"), simple("false", "bool")


def integer(number: int) -> Expression:
    if abs(number) < 2**31:
        return simple(str(number), "int")
    return simple(f"({number + 1}LL - 1)" if number == -(2**63) else f"{number}LL", "long long")


def made_of(text: str, type: str | None, binding: Binding, *parts: Expression) -> Expression:
    return Expression(text, type, binding, frozenset().union(*(part.reads for part in parts)))


def binary(operator: str, a: Expression, b: Expression, type: str | None = None) -> Expression:
    binding, loosest = _OPERATORS[operator]
    text = f"{a.within(loosest)} {operator} {b.within(max(loosest, binding + 1))}"
    made = made_of(text, "bool" if binding <= Binding.COMPARISON else type, binding, a, b)
    return replace(made, addends=(a, b)) if operator == "+" else made


def unary(operator: str, a: Expression, type: str | None = None) -> Expression:
    operand = a.within(Binding.ATOM if a.text.startswith(operator) else Binding.UNARY)
    return made_of(operator + operand, type, Binding.UNARY, a)


def cast(type: str, a: Expression) -> Expression:
    if a.type == type:
        return a
    return made_of(f"({type}){a.within(Binding.UNARY)}", type, Binding.UNARY, a)


def call(function: str, type: str | None, *arguments: Expression) -> Expression:
    return made_of(f"{function}({listed(arguments)})", type, Binding.ATOM, *arguments)


def choice(condition: Expression, a: Expression, b: Expression) -> Expression:
    if condition in (TRUE, FALSE):
        return a if condition is TRUE else b
    first, second, third = (part.within(Binding.OR) for part in (condition, a, b))
    type = a.type if a.type == b.type else None
    return made_of(f"{first} ? {second} : {third}", type, Binding.CHOICE, condition, a, b)


def all_of(conditions: Iterable[Expression]) -> Expression:
    undecided = [condition for condition in conditions if condition is not TRUE]
    if FALSE in undecided:
        return FALSE
    return reduce(partial(binary, "&&"), undecided) if undecided else TRUE


def listed(parts: Iterable[object]) -> str:
    return ", ".join(map(str, parts))
