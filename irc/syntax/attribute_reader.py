"""Reads types, attributes and locations, with the aliases that name them."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator
from math import prod
from typing import Any, NamedTuple, TypeVar

from lark import Token
from xdsl.dialects import arith, builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntAttr, NoneAttr, StringAttr
from xdsl.dialects.utils.fast_math import FastMathFlag
from xdsl.ir import Attribute, TypedAttribute

from irc.dialects.elements import element_of, shape_of
from irc.dialects.indexed import IndicesAttr
from irc.dialects.upstream.attributes import VerbatimAttr, VerbatimType
from irc.errors import suggestion
from irc.limits import MAX_ALIAS_SIZE, MAX_NESTING
from irc.syntax import literals
from irc.syntax.attribute_writer import RANGE, SCALAR_TYPES, AttributeWriter
from irc.syntax.expressions import read_map, read_set, read_stored_index
from irc.syntax.shaped_types import read_strides, shaped_type
from irc.syntax.tokens import Cursor, Group

T = TypeVar("T")

FLAGS: dict[str, tuple[Any, Any]] = {
    "fastmath<": (arith.FastMathFlagsAttr, FastMathFlag),
    "overflow<": (arith.IntegerOverflowAttr, arith.IntegerOverflowFlag),
}
_SIGNEDNESS = {
    "": builtin.Signedness.SIGNLESS,
    "s": builtin.Signedness.SIGNED,
    "u": builtin.Signedness.UNSIGNED,
}
_INTEGER_TYPE = re.compile(r"([su]?)i([0-9]{1,7})")
_TYPE_OPENERS = ("(", "tensor<", "memref<", "vector<", "complex<", "tuple<")


class _Alias(NamedTuple):
    value: Attribute
    end: int
    height: int
    size: int


class AttributeReader:
    def __init__(self, file: Cursor) -> None:
        self.source, self._file = file.source, file.items
        # An alias is read when it is first used, since locations are defined after their uses.
        self._definitions: dict[str, int] = {}
        self._aliases: dict[str, _Alias | None] = {}
        for index, token in enumerate(file.items):
            is_definition = token.type == "ALIAS" and file.items[index + 1].value == "="
            if is_definition and self._definitions.setdefault(token.value, index) != index:
                raise self.source.error(token, f"the alias {token} is defined twice")
        self._types: dict[Hashable, Attribute] = dict(SCALAR_TYPES.items())
        self._depth = self._deepest = self._count = 0

    # Aliases and limits

    def skip_definition(self, file: Cursor) -> None:
        end = self._alias(file.next).end
        while file.index < end:
            file.advance()

    def _alias(self, token: Token) -> _Alias:
        name = token.value
        if name not in self._definitions:
            message = f"the alias {name} is not defined{suggestion(name, self._definitions)}"
            raise self.source.error(token, message)
        if name not in self._aliases:
            self._aliases[name] = None
            text = Cursor(self.source, self._file, self._definitions[name] + 2)
            deepest, count, self._deepest = self._deepest, self._count, self._depth
            value = self.type(text) if name[0] == "!" else self.attribute(text)
            height, size = self._deepest - self._depth, self._count - count
            self._aliases[name] = _Alias(value, text.index, height, size)
            self._deepest, self._count = deepest, count
        if (alias := self._aliases[name]) is None:
            raise self.source.error(token, f"the alias {name} is defined by itself")
        if alias.size > MAX_ALIAS_SIZE:
            raise self.source.error(token, f"{name} expands to over {MAX_ALIAS_SIZE} attributes")
        self._reach(token, self._depth + alias.height - 1)
        self._count += alias.size
        return alias

    def _reach(self, token: Token, depth: int) -> None:
        if depth > MAX_NESTING:
            raise self.source.error(token, f"nesting is deeper than the limit of {MAX_NESTING}")
        self._deepest = max(self._deepest, depth)

    def _nested(self, text: Cursor, read: Callable[[Cursor], T]) -> T:
        self._depth += 1
        self._count += 1
        self._reach(text.next, self._depth)
        found = read(text)
        self._depth -= 1
        return found

    def _verbatim(self, first: Token, last: Token, *more: Attribute) -> str:
        """The text from `first` to `last`, then a type. The aliases in it are written out."""
        source, writer = self.source, AttributeWriter()
        parts, start = [], source.offset(first.start_pos)
        for token in _aliases_in(last):
            if token.value in self._definitions:
                value = self._alias(token).value
                parts += [
                    source.text[start : source.offset(token.start_pos)],
                    writer.attribute(value),
                ]
                start = source.offset(token.end_pos)
        parts.append(source.text[start : source.offset(last.end_pos)])
        return " : ".join(["".join(parts), *map(writer.attribute, more)])

    # Types

    def type(self, text: Cursor) -> Attribute:
        token, key = text.next, text.next.value
        if isinstance(token, Group):
            is_plain = token.type == "SHAPED" and len(token.items) == 2
            key = is_plain and token.items[0].type == "WORD" and token.opener + token.items[0]
        if key in self._types:
            text.advance()
            return self._types[key]
        found = self._nested(text, self._type)
        if key and token.type != "ALIAS":
            self._types[key] = found
        return found

    def types(self, text: Cursor) -> list[Attribute]:
        """One type, or any number in parentheses."""
        return text.list_in("(", self.type) if text.at("(") else [self.type(text)]

    def signature(self, text: Cursor) -> tuple[list[Attribute], list[Attribute]]:
        inputs = text.list_in("(", self.type)
        text.expect("->")
        return inputs, self.types(text)

    def _type(self, text: Cursor) -> Attribute:
        token = text.next
        if token.type == "SHAPED":
            return self._shaped(text)
        if text.at("("):
            return builtin.FunctionType.from_lists(*self.signature(text))
        if text.at("tuple<"):
            elements: Any = ArrayAttr(text.list_in("tuple<", self.type))
            return builtin.TupleType(elements)
        if text.at("complex<"):
            element: Any = text.one("complex<", self.type)
            with self.source.blaming(token):
                return builtin.ComplexType(element)
        if found := _INTEGER_TYPE.fullmatch(token.value):
            text.advance()
            return builtin.IntegerType(int(found[2]), _SIGNEDNESS[found[1]])
        if not token.startswith("!") or token.type == "MARK":
            raise text.expected("a type")
        text.advance()
        if _is_alias(token):
            return self._alias(token).value
        return VerbatimType(self._verbatim(token, token))

    def _shaped(self, text: Cursor) -> Attribute:
        group: Any = text.next
        inner = text.enter(group.value)
        element = self.type(inner)
        more = inner.several(self.attribute) if inner.accept(",") else []
        inner.finish()
        with self.source.blaming(group):
            return shaped_type(group.opener, element, more)

    # Attributes

    def attribute(self, text: Cursor) -> Attribute:
        return self._nested(text, self._attribute)

    def dictionary(self, text: Cursor) -> dict[str, Attribute]:
        def entry(text: Cursor) -> None:
            token, key = text.next, text.word("an attribute's name")
            if key in found:
                raise self.source.error(token, f"the attribute '{key}' is given twice")
            found[key] = self.attribute(text) if text.accept("=") else builtin.UnitAttr()

        found: dict[str, Attribute] = {}
        text.list_in("{", entry)
        return found

    def flags(self, text: Cursor) -> Attribute:
        """`fastmath<nnan, ninf>` or `overflow<nsw>`, with or without the dialect's prefix."""
        token = text.next
        attribute, flag = FLAGS[token.value.removeprefix("#arith.")]
        known = {"none": [], **{str(case.value): [case] for case in flag}}
        known |= {"fast": list(flag)} if flag is FastMathFlag else {}
        words = text.list_in(token.value, Cursor.word)
        for word in words:
            if word not in known:
                raise self.source.error(token, f"unknown flag '{word}'{suggestion(word, known)}")
        found: Attribute = attribute({case for word in words for case in known[word]})
        return found

    def constant(self, text: Cursor) -> tuple[Attribute, Attribute]:
        """An attribute that has a type, and the type."""
        first = text.next
        if first.value in ("true", "false"):
            return builtin.IntegerAttr(text.advance().value == "true", builtin.i1), builtin.i1
        if first.type == "NUMBER" or text.at("-"):
            number, last = text.number(), text.previous
            default = builtin.f64 if "." in number else builtin.i64
            type = self.type(text) if text.accept(":") else default
            return self.number(first, last, number, type), type
        if _is_alias(first):
            value = self.attribute(text)
            if not isinstance(value, TypedAttribute):
                raise self.source.error(first, f"expected a constant, but {first} is {value}")
            return value, value.get_type()
        is_elements = first.type == "DENSE" or first.value in ("dense_resource<", "sparse<")
        if not (is_elements or first.type == "STRING" or _is_foreign(first)):
            raise text.expected("a constant")
        text.advance()
        text.expect(":")
        type = self.type(text)
        return self.elements(first, type), type

    def number(self, first: Token, last: Token, number: str, type: Attribute) -> Attribute:
        if not isinstance(type, builtin.AnyFloat | builtin.IntegerType | builtin.IndexType):
            raise self.source.error(first, f"a number cannot have the type {type}")
        if not literals.is_number_type(type):
            return VerbatimAttr(self._verbatim(first, last, type))
        with self.source.blaming(first):
            return literals.number_of(number, type)

    def elements(self, token: Token, type: Any) -> Attribute:
        """The `dense<...>` or `dense_resource<...>` of `token`."""
        if token.type != "DENSE" and token.value != "dense_resource<":
            return VerbatimAttr(self._verbatim(token, token, type))
        shape, element = shape_of(type), element_of(type)
        if not isinstance(type, builtin.ShapedType) or DYNAMIC_INDEX in shape:
            raise self.source.error(token, f"elements need a type of static shape, got {type}")
        shaped: Any = type
        with self.source.blaming(token):
            if isinstance(token, Group):
                return self._resource(token, shaped)
            if not literals.is_number_type(element):
                return VerbatimAttr(self._verbatim(token, token, type))
            body = self.source.between(token, token).partition("<")[2][:-1]
            data = literals.dense_of(body, shape, element)
            return builtin.DenseIntOrFPElementsAttr(shaped, builtin.BytesAttr(data))

    def _resource(self, group: Group, type: Any) -> Attribute:
        text = Cursor(self.source, group.items)
        name = text.word("a resource's name")
        text.finish()
        if (blob := self.source.blobs.get(name)) is None:
            return builtin.DenseResourceAttr(StringAttr(name), type)
        try:
            size = prod(type.get_shape()) * type.element_type.compile_time_size
        except (AttributeError, NotImplementedError):
            raise ValueError(f"a resource cannot hold elements of {type.element_type}") from None
        if len(blob) != size:
            raise ValueError(
                f"the resource '{name}' has {len(blob)} bytes, but {type} takes {size}"
            )
        return builtin.DenseIntOrFPElementsAttr(type, builtin.BytesAttr(blob))

    def _attribute(self, text: Cursor) -> Attribute:
        token = text.next
        match token.value:
            case "[":
                return ArrayAttr(text.list_in("[", self.attribute))
            case "{":
                return builtin.DictionaryAttr(self.dictionary(text))
            case "unit":
                text.advance()
                return builtin.UnitAttr()
            case "loc":
                return self.location(text)
            case "affine_map<":
                return builtin.AffineMapAttr(text.one(token.value, read_map))
            case "affine_set<":
                return builtin.AffineSetAttr(text.one(token.value, read_set))
            case "strided<":
                return text.one(token.value, read_strides)
            case "array<":
                return text.one(token.value, self._array)
            case "#arith.fastmath<" | "#arith.overflow<":
                return self.flags(text)
            case "#irc_affine.indices<":
                return IndicesAttr(tuple(text.list_in(token.value, read_stored_index)))
            case "true" | "false" | "-" | "dense_resource<" | "sparse<":
                return self.constant(text)[0]
        if token.type == "SYMBOL":
            names = [text.symbol()]
            while text.at(":") and text.ahead(1).value == ":":
                text.expect(":", ":")
                names.append(text.symbol())
            return builtin.SymbolRefAttr(names[0], names[1:])
        if (
            token.value in _TYPE_OPENERS
            or token.value in self._types
            or token.startswith("!")
            or _INTEGER_TYPE.fullmatch(token.value)
        ):
            return self.type(text)
        if _is_alias(token):
            return self._alias(text.advance()).value
        is_foreign = _is_foreign(token)
        is_typed = (is_foreign or token.type == "STRING") and text.ahead(1).value == ":"
        if is_typed or token.type in ("NUMBER", "DENSE"):
            return self.constant(text)[0]
        if is_foreign:
            return VerbatimAttr(self._verbatim(token, text.advance()))
        if token.type != "STRING":
            raise text.expected("an attribute")
        return StringAttr(text.string())

    def _array(self, text: Cursor) -> Attribute:
        def element(text: Cursor) -> str:
            return text.word() if text.next.type == "WORD" else text.number()

        first = text.next
        type: Any = self.type(text)
        words = text.several(element) if text.accept(":") else []
        with self.source.blaming(first):
            if not literals.is_number_type(type) or isinstance(type, builtin.IndexType):
                raise ValueError(f"an array cannot hold {type}")
            return builtin.DenseArrayBase(type, builtin.BytesAttr(literals.packed(words, type)))

    # Locations

    def location(self, text: Cursor) -> builtin.LocationAttr:
        text.expect("loc")
        return text.one("(", self._inner_location)

    def _inner_location(self, text: Cursor) -> builtin.LocationAttr:
        found: builtin.LocationAttr = self._nested(text, self._location)
        return found

    def _location(self, text: Cursor) -> Any:
        token = text.next
        if token.type == "ALIAS":
            if not isinstance(value := self.attribute(text), builtin.LocationAttr):
                raise self.source.error(token, f"expected a location, but {token} is {value}")
            return value
        if text.accept("unknown"):
            return builtin.UnknownLoc()
        if text.accept("callsite"):
            inner = text.enter("(")
            callee = self._inner_location(inner)
            inner.expect("at")
            caller = self._inner_location(inner)
            inner.finish()
            return builtin.CallSiteLoc(callee, caller)
        if text.at("fused<") or text.accept("fused"):
            metadata = NoneAttr() if token.type == "WORD" else text.one("fused<", self.attribute)
            return builtin.FusedLoc(ArrayAttr(text.list_in("[", self._inner_location)), metadata)
        if token.type != "STRING":
            raise text.expected("a location")
        name = StringAttr(text.string())
        if not text.accept(":"):
            child = text.one("(", self._inner_location) if text.at("(") else builtin.UnknownLoc()
            return builtin.NameLoc(name, child)
        line = IntAttr(text.integer())
        start = builtin.FileLineColLoc(
            name, line, IntAttr(text.integer() if text.accept(":") else 0)
        )
        if not text.accept("to"):
            return start
        line = line if text.at(":") else IntAttr(text.integer())
        text.expect(":")
        end = builtin.FileLineColLoc(name, line, IntAttr(text.integer()))
        return builtin.FusedLoc(ArrayAttr([start, end]), RANGE)


def _is_foreign(token: Token) -> bool:
    return token.startswith("#") and token.type != "MARK"


def _is_alias(token: Token) -> bool:
    """`#map` is an alias, and `#ub.poison` is a dialect's attribute."""
    return token.type == "ALIAS" and "." not in token


def _aliases_in(token: Token) -> Iterator[Token]:
    pending = [token]
    while pending:
        item = pending.pop()
        if isinstance(item, Group):
            pending += reversed(item.items)
        elif item.type == "ALIAS":
            yield item
