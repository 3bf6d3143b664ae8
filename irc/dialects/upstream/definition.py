"""Defines an upstream op from one row of a table, and verifies it against that row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntegerAttr, i1, i32, i64
from xdsl.ir import Attribute, Operation, OpTraits, SSAValue
from xdsl.traits import IsTerminator, OpTrait, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from irc.dialects.elements import INDEX, element_of, shape_of
from irc.dialects.indexed import require
from irc.dialects.upstream.attributes import integers_of
from irc.limits import MAX_RANK
from irc.wording import counted

SEGMENTS = "operandSegmentSizes"
PURE = (Pure(),)
TERMINATOR = (IsTerminator(), Pure())
RECURSIVE = (RecursiveMemoryEffect(),)

Test = Callable[[Any], bool]


def _is(*classes: Any) -> Test:
    return lambda attribute: isinstance(attribute, classes)


def _list_of(test: Test) -> Test:
    return lambda attribute: isinstance(attribute, ArrayAttr) and all(map(test, attribute))


def _array_of(element: Attribute) -> Test:
    return lambda array: isinstance(array, builtin.DenseArrayBase) and array.elt_type == element


def _is_dense_list(attribute: Attribute) -> bool:
    return (
        isinstance(attribute, builtin.DenseIntOrFPElementsAttr)
        and element_of(attribute.type) in (i32, i64)
        and len(shape := shape_of(attribute.type)) == 1
        and shape[0] <= MAX_RANK
    )


_TENSORS = (builtin.TensorType, builtin.UnrankedTensorType)
_MEMREFS = (builtin.MemRefType, builtin.UnrankedMemRefType)
_KINDS: dict[str, tuple[str, Test]] = {
    "any": ("anything", lambda _: True),
    # Types
    "index": ("an index", lambda type: type == INDEX),
    "i1": ("an i1", lambda type: type == i1),
    "counter": ("an index or an integer", _is(builtin.IndexType, builtin.IntegerType)),
    "floats": ("of a float type", lambda type: isinstance(element_of(type), builtin.AnyFloat)),
    "tensor": ("a ranked tensor", _is(builtin.TensorType)),
    "memref": ("a ranked memref", _is(builtin.MemRefType)),
    "shaped": ("a ranked tensor or memref", _is(builtin.TensorType, builtin.MemRefType)),
    "any_tensor": ("a tensor", _is(*_TENSORS)),
    "any_memref": ("a memref", _is(*_MEMREFS)),
    # Attributes
    "unit": ("a unit attribute", _is(builtin.UnitAttr)),
    "string": ("a string", _is(builtin.StringAttr)),
    "symbol": ("a symbol", _is(builtin.SymbolRefAttr)),
    "integer": ("an integer", _is(IntegerAttr)),
    "integers": ("a list of integers", _list_of(_is(IntegerAttr))),
    "groups": ("a list of lists of integers", _list_of(_list_of(_is(IntegerAttr)))),
    "list": ("a list", _is(ArrayAttr)),
    "array": ("an array<i64>", _array_of(i64)),
    "array32": ("an array<i32>", _array_of(i32)),
    "dense": ("a short dense list of integers", _is_dense_list),
    "map": ("an affine map", _is(builtin.AffineMapAttr)),
    "maps": ("a list of affine maps", _list_of(_is(builtin.AffineMapAttr))),
    "set": ("an affine set", _is(builtin.AffineSetAttr)),
}


class Field(NamedTuple):
    """A group of operands or results, or a property: `name:kind`, then `?` or `*` to repeat it."""

    name: str
    kind: str
    repeat: str

    def verify(self, attribute: Attribute) -> None:
        description, test = _KINDS[self.kind]
        if not test(attribute):
            raise VerifyException(f"'{self.name}' must be {description}, got {attribute}")


@dataclass(frozen=True)
class Definition:
    operands: tuple[Field, ...]
    results: tuple[Field, ...]
    properties: Mapping[str, Field]
    regions: int | None
    """None if the count varies."""
    terminator: str | None
    check: Callable[[UpstreamOp], object] | None


class UpstreamOp(Operation):
    definition: ClassVar[Definition]

    def groups(self) -> dict[str, tuple[SSAValue, ...]]:
        """The operands, by the names that the definition gives them."""
        sizes = integers_of(self.properties[SEGMENTS]) if SEGMENTS in self.properties else None
        return split(self.operands, self.definition.operands, "operands", sizes)

    def group(self, name: str) -> tuple[SSAValue, ...]:
        return self.groups()[name]

    def get(self, name: str) -> Any:
        """A property, or None."""
        return self.properties.get(name)

    def integers(self, name: str) -> tuple[int, ...]:
        """A property that lists integers. It is empty if absent."""
        return integers_of(self.properties[name]) if name in self.properties else ()

    def mixed(self, static: str, dynamic: str) -> list[int | SSAValue]:
        """A list of integers, with each dynamic one replaced by its operand."""
        numbers, values = self.integers(static), self.group(dynamic)
        count = numbers.count(DYNAMIC_INDEX)
        require(
            count == len(values),
            f"expected {counted(count, 'value')} for '{static}', got {len(values)}",
        )
        remaining = iter(values)
        return [next(remaining) if number == DYNAMIC_INDEX else number for number in numbers]

    def verify_(self) -> None:
        definition = self.definition
        for name, attribute in self.properties.items():
            require(name in definition.properties, f"there is no property '{name}'")
            definition.properties[name].verify(attribute)
        for name, field in definition.properties.items():
            require(field.repeat or name in self.properties, f"the property '{name}' is missing")
        groups = self.groups() | split(self.results, definition.results, "results")
        for field in definition.operands + definition.results:
            for value in groups[field.name]:
                field.verify(value.type)
        require(
            definition.regions in (None, len(self.regions)),
            f"expected {counted(definition.regions or 0, 'region')}",
        )
        require(not self.successors, "expected no successors")
        for trait in self.traits:
            trait.verify(self)
        if self.has_trait(IsTerminator):
            self._verify_parent()
        if definition.check is not None:
            definition.check(self)

    def _verify_parent(self) -> None:
        parent = self.parent_op()
        expected = parent.definition.terminator if isinstance(parent, UpstreamOp) else None
        if parent is not None and not isinstance(parent, builtin.UnregisteredOp):
            require(expected == self.name, f"it cannot end a region of {parent.name}")

    def verify_region(
        self, arguments: Iterable[Attribute], yielded: Iterable[Attribute] | None, region: int = 0
    ) -> Operation:
        """Checks a region's one block, and gives its terminator."""
        require(len(self.regions[region].blocks) == 1, "expected a region of one block")
        block, terminator = self.regions[region].block, self.definition.terminator
        require_types(block.arg_types, arguments, "the region to take")
        last = block.last_op
        if last is None or last.name != terminator:
            raise VerifyException(f"expected the region to end with {terminator}")
        if yielded is not None:
            require_types(last.operand_types, yielded, "the region to yield")
        return last


def define(
    name: str,
    operands: str = "",
    results: str = "",
    properties: str = "",
    check: Callable[[UpstreamOp], object] | None = None,
    traits: Sequence[OpTrait] = PURE,
    regions: int | None = 0,
    terminator: str | None = None,
) -> type[Operation]:
    """An op class. Operands, results and properties are lists of `Field`s, as text."""
    operand_fields = _fields(operands)
    if sum(bool(field.repeat) for field in operand_fields) > 1:
        properties += f" {SEGMENTS}:array32"
    named = {field.name: field for field in _fields(properties)}
    definition = Definition(operand_fields, _fields(results), named, regions, terminator, check)
    members = {"name": name, "definition": definition, "traits": OpTraits(lambda: tuple(traits))}
    return type(name, (UpstreamOp,), members)


def split(
    values: Sequence[SSAValue],
    fields: Sequence[Field],
    what: str,
    sizes: Sequence[int] | None = None,
) -> dict[str, tuple[SSAValue, ...]]:
    """Deals `values` out to `fields`. Without `sizes`, at most one field's count is open."""
    fixed = sum(not field.repeat for field in fields)
    if sizes is None:
        sizes = [len(values) - fixed if field.repeat else 1 for field in fields]
        problem = f"expected {'at least ' * (fixed < len(fields))}{fixed} {what}, got {len(values)}"
    else:
        problem = f"{SEGMENTS} does not fit the {len(values)} {what}"
    require(len(sizes) == len(fields) and sum(sizes) == len(values), problem)
    for field, size in zip(fields, sizes, strict=True):
        require({"": size == 1, "?": size in (0, 1), "*": size >= 0}[field.repeat], problem)
    return {
        field.name: tuple(values[end - size : end])
        for field, size, end in zip(fields, sizes, accumulate(sizes), strict=True)
    }


def require_types(got: Iterable[Attribute], expected: Iterable[Attribute], what: str) -> None:
    lists = list(expected), list(got)
    if lists[0] != lists[1]:
        wanted, found = (", ".join(map(str, types)) for types in lists)
        raise VerifyException(f"expected {what} ({wanted}), got ({found})")


def types_of(values: Iterable[SSAValue]) -> list[Attribute]:
    return [value.type for value in values]


def _fields(text: str) -> tuple[Field, ...]:
    pairs = (word.split(":") for word in text.split())
    return tuple(
        Field(name, kind.rstrip("?*"), kind[-1] * (kind[-1] in "?*")) for name, kind in pairs
    )
