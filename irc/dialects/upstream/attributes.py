"""Attributes that irc carries without a class of their own, and lists of integers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    i64,
)
from xdsl.ir import Attribute, BuiltinAttribute, Data, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer


class VerbatimAttr(Data[str], BuiltinAttribute):
    """An attribute of another dialect, as its text."""

    name = "verbatim"

    def print_builtin(self, printer: Printer) -> None:
        printer.print_string(self.data)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string_literal(self.data)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parser.parse_str_literal()


class VerbatimType(VerbatimAttr, TypeAttribute):
    """A type of another dialect, as its text."""


def enum_attribute(enum: str, case: str) -> VerbatimAttr:
    return VerbatimAttr(f"#{enum}<{case}>")


def case_of(attribute: Attribute | None, enum: str) -> str | None:
    """The `parallel` of `#linalg.iterator_type<parallel>`, if the attribute is of that `enum`."""
    text = attribute.data if isinstance(attribute, VerbatimAttr) else ""
    found = re.fullmatch(r"#([\w.]+)\s*<\s*(\w+)\s*>", text)
    return found[2] if found and found[1] == enum else None


def dense_array(values: Iterable[int], type: IntegerType = i64) -> Attribute:
    return DenseArrayBase.from_list(type, list(values))


def integer_list(values: Iterable[int]) -> Attribute:
    return ArrayAttr(IntegerAttr(value, i64) for value in values)


def integers_of(attribute: Any) -> tuple[int, ...]:
    """The numbers in an `array<i64: 1, 2>`, a `[1, 2]` or a `dense<[1, 2]>`, or in its splat."""
    if isinstance(attribute, ArrayAttr):
        return tuple(element.value.data for element in attribute)
    values = tuple(attribute.get_values())
    if isinstance(attribute, DenseArrayBase) or len(values) != 1:
        return values
    return values * int(attribute.get_shape()[0])
