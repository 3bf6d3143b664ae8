"""Building upstream's ops by name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import i1, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from irc.dialects.building import Builder
from irc.dialects.elements import INDEX, scalar_constant
from irc.dialects.scalars import scalar_op
from irc.dialects.upstream.attributes import dense_array
from irc.dialects.upstream.scalars import class_for, with_element
from irc.syntax.registry import OPS, unregistered

Rule = Callable[[Any, Builder], Sequence[SSAValue]]
"""Builds what stands for an op, just before it, and gives the values that replace its results."""


def upstream(
    name: str,
    /,
    operands: Sequence[SSAValue] = (),
    types: Sequence[Attribute] = (),
    regions: Sequence[Region] = (),
    **properties: Attribute,
) -> Operation:
    """The op called `name`. One that irc does not define is unregistered, so prints generically."""
    return (OPS.get(name) or unregistered(name)).create(
        operands=operands, result_types=types, regions=regions, properties=properties
    )


def segments(*sizes: int) -> Attribute:
    """The `operandSegmentSizes` of an op that has several groups of operands."""
    return dense_array(sizes, i32)


def ended(block: Block, terminator: str, builder: Builder, *values: SSAValue) -> Region:
    """A region of `block`, which is taken from the op that has it and given a terminator."""
    if block.parent is not None:
        block.parent.detach_block(block)
    Builder(block, builder.location).insert(upstream(terminator, values))
    return Region(block)


def constant(builder: Builder, value: int, type: Attribute = INDEX) -> SSAValue:
    return builder.value(scalar_constant(value, type), f"c{value}" if type == INDEX else None)


def elementwise(
    builder: Builder,
    name: str,
    operands: Sequence[SSAValue],
    type: Attribute | None = None,
    predicate: str | None = None,
) -> SSAValue:
    """A scalar op, on scalars or on vectors. The type defaults as that of `scalar_op` does."""
    last = operands[-1].type
    type = type or (last if predicate is None else with_element(last, i1))
    scalar = scalar_op(name, (), type, predicate)
    op_class = class_for(scalar.__class__, type)
    return builder.value(
        op_class.create(operands=operands, result_types=[type], properties=scalar.properties)
    )
