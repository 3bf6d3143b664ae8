"""What the import's rules have in common: how they refuse an op, and how they read one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    MemRefType,
    NoneAttr,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    UnregisteredOp,
    VectorType,
)
from xdsl.ir import Attribute, Operation, SSAValue

from irc.dialects.building import Builder
from irc.dialects.elements import ELEMENT_TYPES, element_of

Rule = Callable[[Operation, Builder], Sequence[SSAValue | None]]
"""Builds an op's replacement in front of it, and gives the values that replace its results.

None stands for a result that has no use. A rule that raises `Unsupported` has not changed the
op, and what it has built by then is removed.
"""


class Unsupported(Exception):
    """Why an op has to stay as it is."""


def refuse(reason: str) -> Rule:
    def rule(op: Operation, builder: Builder) -> Sequence[SSAValue]:
        raise Unsupported(reason)

    return rule


def name_of(op: Operation) -> str:
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


def producer_of(value: SSAValue, *names: str) -> Operation | None:
    """The op that defines `value`, if it has one of these names."""
    owner = value.owner
    return owner if isinstance(owner, Operation) and owner.name in names else None


def property_of(op: Operation, name: str) -> Any:
    return op.get_attr_or_prop(name)


def integers_of(op: Operation, name: str) -> list[int]:
    """A property that lists integers. An absent one is empty."""
    found = property_of(op, name)
    if isinstance(found, ArrayAttr):
        return [number.value.data for number in found]
    return [] if found is None else list(found.get_values())


def split(values: Iterable[Any], sizes: Iterable[int]) -> list[list[Any]]:
    rest = iter(values)
    return [list(islice(rest, size)) for size in sizes]


def segments_of(op: Operation) -> list[list[SSAValue]]:
    """The op's groups of operands."""
    return split(op.operands, integers_of(op, "operandSegmentSizes"))


def mixed(op: Operation, name: str, dynamic: Iterable[SSAValue]) -> list[int | SSAValue]:
    """A list of sizes or offsets, with an operand in each of the property's gaps."""
    rest = iter(dynamic)
    return [next(rest) if n == DYNAMIC_INDEX else n for n in integers_of(op, name)]


def yielded_by(op: Operation, region: int = 0) -> Sequence[SSAValue]:
    last = op.regions[region].block.last_op
    assert last is not None
    return last.operands


def type_problem(type: Attribute) -> str | None:
    """Why irc cannot compile values of `type`, if it cannot."""
    if isinstance(type, UnrankedTensorType | UnrankedMemRefType):
        return f"{type} has no rank"
    if element_of(type) not in ELEMENT_TYPES:
        return f"the type {element_of(type)} is not supported"
    if isinstance(type, MemRefType) and not isinstance(type.layout, NoneAttr):
        return f"{type} does not have the identity layout"
    if isinstance(type, TensorType) and not isinstance(type.encoding, NoneAttr):
        return f"{type} has an encoding"
    if isinstance(type, VectorType) and type.get_num_scalable_dims():
        return f"{type} is scalable"
    return None


def require_types(types: Iterable[Attribute]) -> None:
    for problem in filter(None, map(type_problem, types)):
        raise Unsupported(problem)


def require_scalars(types: Iterable[Attribute], verb: str) -> None:
    for type in types:
        if type not in ELEMENT_TYPES:
            raise Unsupported(f"it {verb} {type}, which is not a supported scalar")
