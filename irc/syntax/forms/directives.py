"""The directives that several dialects use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from lark import Token
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, StringAttr, UnitAttr, i1
from xdsl.ir import Attribute, BlockArgument, SSAValue

from irc.dialects.elements import INDEX, element_of, memref_of, shape_of, tensor_of
from irc.dialects.upstream.attributes import dense_array
from irc.dialects.upstream.definition import types_of
from irc.dialects.upstream.scalars import MISSING_PROPERTIES, with_element
from irc.syntax.forms.template import Piece, PropertyPiece, directive
from irc.syntax.literals import name_text
from irc.syntax.reader import Argument, Draft, read_value
from irc.syntax.tokens import Cursor
from irc.syntax.writer import Writer, need

# Types


@directive("type")
class Type(Piece):
    """One type for all the groups named."""

    def read(self, op: Draft, text: Cursor) -> None:
        type = op.reader.type(text)
        for name in self.names:
            op.types[name] = [type] * (len(op.operands.get(name, ())) or 1)

    def write(self, out: Writer, op: Any) -> str:
        first, *others = (value.type for name in self.names for value in out.group(op, name))
        need(all(type == first for type in others))
        return out.attribute(first)


@directive("types")
class Types(Piece):
    """A type for each value of a group."""

    def read(self, op: Draft, text: Cursor) -> None:
        op.types[self.name] = text.several(op.reader.type)

    def write(self, out: Writer, op: Any) -> str:
        return out.types(types_of(out.group(op, self.name)))


@directive("arrow")
class Arrow(Piece):
    """`-> types`, if there are results."""

    def read(self, op: Draft, text: Cursor) -> None:
        op.types["result"] = read_arrow(op, text)

    def write(self, out: Writer, op: Any) -> str:
        return f"-> {out.result_types(op.result_types)}" if op.results else ""


@directive("signature")
class Signature(Piece):
    """A function type. The last name is the results'; the others are the operands'."""

    def read(self, op: Draft, text: Cursor) -> None:
        *operands, last, results = self.names
        inputs, op.types[results] = op.reader.signature(text)
        for position, name in enumerate(operands):
            op.types[name] = inputs[position : position + 1]
        op.types[last] = inputs[len(operands) :]

    def write(self, out: Writer, op: Any) -> str:
        return out.signature(op.operand_types, op.result_types)


_RULES: dict[str, Callable[[Any], Attribute]] = {
    "index": lambda _: INDEX,
    "i1": lambda _: i1,
    "element": element_of,
    "mask": lambda type: with_element(type, i1),
    "memref": lambda type: memref_of(element_of(type), shape_of(type)),
    "tensor": lambda type: tensor_of(element_of(type), shape_of(type)),
}


@directive("infer")
class Infer(Piece):
    """`{infer result element source}`: a group's type, by a rule, from a type already read."""

    def read(self, op: Draft, text: Cursor) -> None:
        name, rule, *source = self.names
        type = _RULES[rule](op.types[source[0]][0] if source else None)
        op.types[name] = [type] * len(op.operands.get(name, [name]))

    def write(self, out: Writer, op: Any) -> str:
        name, rule, *source = self.names
        type = _RULES[rule](out.group(op, source[0])[0].type if source else None)
        need(all(value.type == type for value in out.group(op, name)))
        return ""


# Properties


@directive("property")
class Property(PropertyPiece):
    def read(self, op: Draft, text: Cursor) -> None:
        op.properties[self.name] = op.reader.attribute(text)

    def write(self, out: Writer, op: Any) -> str:
        return out.attribute(op.properties[self.name]) if self.name in op.properties else ""


@directive("string")
class String(Property):
    def starts(self, text: Cursor) -> bool:
        return text.next.type == "STRING"

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties[self.name] = StringAttr(text.string())


@directive("word")
class Word(PropertyPiece):
    """A string without its quotes."""

    def starts(self, text: Cursor) -> bool:
        return text.next.type == "WORD"

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties[self.name] = StringAttr(text.word(f"a {self.name}"))

    def write(self, out: Writer, op: Any) -> str:
        return name_text(op.properties[self.name].data) if self.name in op.properties else ""


@directive("symbol_name")
class SymbolName(Piece):
    SHOWS = ("sym_name",)

    def starts(self, text: Cursor) -> bool:
        return text.next.type == "SYMBOL"

    def read(self, op: Draft, text: Cursor) -> None:
        op.properties["sym_name"] = StringAttr(text.symbol())

    def write(self, out: Writer, op: Any) -> str:
        name = op.properties.get("sym_name")
        return "" if name is None else f"@{name_text(name.data)}"


@directive("flag")
class Flag(PropertyPiece):
    """A unit property, as a keyword. A second argument spells the keyword."""

    def read(self, op: Draft, text: Cursor) -> None:
        if text.accept(self.names[-1]):
            op.properties[self.name] = UnitAttr()

    def write(self, out: Writer, op: Any) -> str:
        found = (
            op.attributes if self.name in MISSING_PROPERTIES.get(op.name, ()) else op.properties
        ).get(self.name)
        need(found in (None, UnitAttr()))
        return "" if found is None else self.names[-1]


@directive("integer")
class Integer(PropertyPiece):
    """It has 64 bits, unless a second argument says how many."""

    def read(self, op: Draft, text: Cursor) -> None:
        bits = int(self.names[1]) if self.names[1:] else 64
        with text.source.blaming(text.next):
            op.properties[self.name] = IntegerAttr(text.integer(), bits)

    def write(self, out: Writer, op: Any) -> str:
        return str(op.properties[self.name].value.data)


@directive("integers")
class Integers(PropertyPiece):
    def read(self, op: Draft, text: Cursor) -> None:
        op.properties[self.name] = dense_array(text.rest(Cursor.integer))

    def write(self, out: Writer, op: Any) -> str:
        return listed(op.integers(self.name))


@directive("mixed")
class Mixed(PropertyPiece):
    """Integers and values in one list: a property, and the group that fills its dynamic entries."""

    def read(self, op: Draft, text: Cursor) -> None:
        numbers: list[int] = []
        values: list[Token] = []

        def entry(text: Cursor) -> None:
            if text.next.type == "VALUE":
                values.append(text.advance())
                numbers.append(DYNAMIC_INDEX)
            else:
                numbers.append(text.integer())

        text.rest(entry)
        op.properties[self.name], op.operands[self.names[1]] = dense_array(numbers), values
        op.types[self.names[1]] = [INDEX] * len(values)

    def write(self, out: Writer, op: Any) -> str:
        return listed(n if isinstance(n, int) else out.use(n) for n in op.mixed(*self.names))


# Regions


@directive("region")
class LabelledRegion(Piece):
    """A region that declares its own arguments."""

    def read(self, op: Draft, text: Cursor) -> None:
        op.reader.region(op, text, ())

    def write(self, out: Writer, op: Any) -> str:
        return out.region(op.regions[0], labelled=bool(op.regions[0].block.args))


@directive("body")
class Body(Piece):
    """A region without arguments. An argument is the terminator that may be left out."""

    def read(self, op: Draft, text: Cursor) -> None:
        op.reader.region(op, text, (), self.name or None)

    def write(self, out: Writer, op: Any) -> str:
        return out.region(op.regions[0], terminator=self.name or None)


def listed(parts: Iterable[object]) -> str:
    return ", ".join(map(str, parts))


def read_arrow(op: Draft, text: Cursor) -> list[Attribute]:
    return op.reader.types(text) if text.accept("->") else []


def read_assignment(text: Cursor) -> tuple[Token, Token]:
    name = read_value(text)
    text.expect("=")
    return name, read_value(text)


def carried(
    op: Draft, pairs: Sequence[tuple[Token, Token]], types: Sequence[Attribute]
) -> list[Argument]:
    """Files the initial values of a loop's `(%a = %b)` list, and gives the block's arguments."""
    if len(pairs) != len(types):
        raise op.error(f"{len(pairs)} values are carried, but {len(types)} types are given")
    op.operands["initial"], op.types["initial"] = [value for _, value in pairs], types
    return [Argument(name, type) for (name, _), type in zip(pairs, types, strict=True)]


def read_carried(op: Draft, text: Cursor, keyword: str) -> list[Argument]:
    """`iter_args(%a = %b) -> (types)`, if it is there."""
    pairs = text.list_in("(", read_assignment) if text.accept(keyword) else []
    op.types["result"] = types = read_arrow(op, text)
    return carried(op, pairs, types)


def assignments_text(
    out: Writer, arguments: Sequence[BlockArgument], values: Sequence[SSAValue]
) -> str:
    return listed(f"{out.define(a)} = {out.use(v)}" for a, v in zip(arguments, values, strict=True))


def carried_text(out: Writer, op: Any, keyword: str) -> str:
    if not op.results:
        return ""
    arguments = op.regions[0].block.args[-len(op.results) :]
    pairs = assignments_text(out, arguments, op.group("initial"))
    return f" {keyword}({pairs}) -> ({out.types(op.result_types)})"
