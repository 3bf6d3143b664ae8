"""Writes types, attributes and locations, and gathers the resources that they name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, get_args

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, NoneAttr, StringAttr
from xdsl.ir import Attribute

from irc.dialects.elements import INDEX, Blob, element_of, shape_of
from irc.dialects.upstream.attributes import VerbatimAttr
from irc.syntax import literals
from irc.syntax.expressions import map_text, set_text
from irc.syntax.literals import name_text, number_text, string_text

SCALAR_TYPES: dict[str, Attribute] = {
    **{float_type.name: float_type() for float_type in get_args(builtin.AnyFloat)},
    **{f"i{type.bitwidth}": type for type in (builtin.i1, builtin.i8, builtin.i32, builtin.i64)},
    "index": INDEX,
    "none": builtin.NoneType(),
}

RANGE = StringAttr("irc.range")
"""Marks a fused pair of locations as the two ends of `"file":1:2 to 3:4`, which xDSL lacks."""


class AttributeWriter:
    def __init__(self) -> None:
        self.resources: dict[str, Blob | None] = {}
        self._texts: dict[int, tuple[Attribute, str]] = {}

    def attribute(self, attribute: Attribute) -> str:
        """An attribute or a type."""
        # The key is the identity, since hashing a constant would read all its data.
        if (known := self._texts.get(id(attribute))) is None:
            known = self._texts[id(attribute)] = attribute, self._attribute(attribute)
        return known[1]

    def types(self, types: Iterable[Attribute]) -> str:
        return ", ".join(map(self.attribute, types))

    def result_types(self, types: Iterable[Attribute]) -> str:
        """What follows an arrow."""
        found = list(types)
        is_bare = len(found) == 1 and not isinstance(found[0], builtin.FunctionType)
        return self.types(found) if is_bare else f"({self.types(found)})"

    def signature(self, inputs: Iterable[Attribute], outputs: Iterable[Attribute]) -> str:
        return f"({self.types(inputs)}) -> {self.result_types(outputs)}"

    def dictionary(self, entries: Mapping[str, Attribute]) -> str:
        def entry(key: str) -> str:
            is_unit = isinstance(entries[key], builtin.UnitAttr)
            return name_text(key) + ("" if is_unit else f" = {self.attribute(entries[key])}")

        return f"{{{', '.join(map(entry, sorted(entries)))}}}"

    def elements(self, attribute: Any) -> str:
        """A `dense<...>` or a `dense_resource<...>`, without its type."""
        if isinstance(attribute, builtin.DenseResourceAttr):
            return self._resource(attribute.resource_handle.data, None)
        data, type = attribute.data.data, attribute.type
        if isinstance(data, Blob):
            return self._resource(data.name, data)
        if not literals.is_number_type(element_of(type)):
            return str(attribute).rpartition(" : ")[0]
        return f"dense<{literals.dense_text(data, shape_of(type), element_of(type))}>"

    def _resource(self, name: str, blob: Blob | None) -> str:
        """Different data under one name gets a suffix."""
        names = (f"{name}_{number}" if number else name for number in count())
        free = next(
            n for n in names if (held := self.resources.setdefault(n, blob)) is blob or held == blob
        )
        return f"dense_resource<{name_text(free)}>"

    def _attribute(self, attribute: Any) -> str:
        match attribute:
            case builtin.TensorType():
                return self._shaped(attribute, _sizes(attribute), attribute.encoding)
            case builtin.MemRefType():
                return self._shaped(
                    attribute, _sizes(attribute), attribute.layout, attribute.memory_space
                )
            case builtin.VectorType():
                dims = zip(attribute.get_shape(), attribute.get_scalable_dims(), strict=True)
                return self._shaped(
                    attribute, [f"[{n}]" if scalable else str(n) for n, scalable in dims]
                )
            case builtin.UnrankedTensorType():
                return self._shaped(attribute, ["*"])
            case builtin.UnrankedMemRefType():
                return self._shaped(attribute, ["*"], attribute.memory_space)
            case builtin.FunctionType():
                return self.signature(attribute.inputs, attribute.outputs)
            case builtin.TupleType():
                return f"tuple<{self.types(attribute.types)}>"
            case VerbatimAttr():
                return attribute.data
            case StringAttr():
                return string_text(attribute.data)
            case builtin.IntegerAttr() | builtin.FloatAttr() if literals.is_number_type(
                attribute.type
            ):
                number = number_text(attribute.value.data, attribute.type)
                return (
                    number
                    if attribute.type == builtin.i1
                    else f"{number} : {self.attribute(attribute.type)}"
                )
            case builtin.ArrayAttr():
                return f"[{', '.join(map(self._element, attribute))}]"
            case builtin.DictionaryAttr():
                return self.dictionary(attribute.data)
            case builtin.SymbolRefAttr():
                names = (attribute.root_reference, *attribute.nested_references)
                return "::".join(f"@{name_text(name.data)}" for name in names)
            case builtin.DenseArrayBase() if literals.is_number_type(attribute.elt_type):
                values = ", ".join(literals.unpacked(attribute.data.data, attribute.elt_type))
                return f"array<{self.attribute(attribute.elt_type)}{': ' * bool(values)}{values}>"
            case builtin.DenseIntOrFPElementsAttr() | builtin.DenseResourceAttr():
                return f"{self.elements(attribute)} : {self.attribute(attribute.get_type())}"
            case builtin.AffineMapAttr():
                return map_text(attribute.data)
            case builtin.AffineSetAttr():
                return set_text(attribute.data)
        if isinstance(attribute, builtin.LocationAttr):
            return f"loc({self._location(attribute)})"
        return str(attribute)

    def _element(self, attribute: Attribute) -> str:
        """In a list or a type, an integer is an i64 unless it says otherwise."""
        is_plain = isinstance(attribute, builtin.IntegerAttr) and attribute.type == builtin.i64
        return self.attribute(attribute).removesuffix(" : i64" * is_plain)

    def _shaped(self, type: Any, sizes: list[str], *more: Attribute) -> str:
        parts = ["x".join([*sizes, self.attribute(type.element_type)])]
        parts += [self._element(part) for part in more if not isinstance(part, NoneAttr)]
        return f"{type.name.removeprefix('unranked_')}<{', '.join(parts)}>"

    def _location(self, location: Any) -> str:
        match location:
            case builtin.FileLineColLoc():
                name = string_text(location.filename.data)
                return f"{name}:{location.line.data}:{location.column.data}"
            case builtin.NameLoc():
                child = self._location(location.location)
                return string_text(location.desc.data) + f"({child})" * (child != "unknown")
            case builtin.CallSiteLoc():
                callee, caller = map(self._location, (location.callee, location.caller))
                return f"callsite({callee} at {caller})"
            case builtin.FusedLoc(locations=builtin.ArrayAttr(data=parts), metadata=metadata):
                if metadata == RANGE and [type(p) for p in parts] == [builtin.FileLineColLoc] * 2:
                    start, end = parts
                    return f"{self._location(start)} to {end.line.data}:{end.column.data}"
                label = "" if isinstance(metadata, NoneAttr) else f"<{self.attribute(metadata)}>"
                return f"fused{label}[{', '.join(map(self._location, parts))}]"
        return "unknown"


def _sizes(type: Attribute) -> list[str]:
    return ["?" if size == DYNAMIC_INDEX else str(size) for size in shape_of(type)]
