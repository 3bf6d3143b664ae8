"""Stages, loops and branches: in `affine` where its rules allow, and otherwise in `scf`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerAttr, TensorType, i32
from xdsl.ir import Block, Operation, Region, SSAValue

from irc.dialects.affine import ForOp, IfOp, LoopKind, StageOp, TestOp
from irc.dialects.building import Builder
from irc.dialects.elements import INDEX
from irc.dialects.upstream.attributes import integer_list
from irc.frontends.export.indices import all_hold, extremum_of, is_affine, map_of, set_of
from irc.frontends.export.ops import Rule, constant, ended, segments, upstream
from irc.index import Index

KIND_KEY = "irc.kind"
"""Keeps the marks that upstream's loops have no word for."""


def _stage(op: StageOp, builder: Builder) -> list[SSAValue]:
    builder.move(op.body.block.ops)
    return []


def _loop(op: ForOp, builder: Builder) -> list[SSAValue]:
    op.variable.name_hint, op.variable.location = op.label, op.location
    loop = builder.insert((_affine_loop if is_affine(op.indices) else _scf_loop)(op, builder))
    if op.kind in (LoopKind.UNROLLED, LoopKind.VECTOR):
        loop.attributes[KIND_KEY] = op.loop_kind
    return []


def _affine_loop(op: ForOp, builder: Builder) -> Operation:
    (lower, of_lower), (upper, of_upper) = map_of(op.lower), map_of(op.upper)
    operands, body = of_lower + of_upper, ended(op.body.block, "affine.yield", builder)
    if op.kind is LoopKind.PARALLEL:
        return upstream(
            "affine.parallel",
            operands,
            regions=[body],
            lowerBoundsMap=lower,
            lowerBoundsGroups=_one_group(len(op.lower)),
            upperBoundsMap=upper,
            upperBoundsGroups=_one_group(len(op.upper)),
            steps=integer_list([1]),
            reductions=integer_list([]),
        )
    return upstream(
        "affine.for",
        operands,
        regions=[body],
        lowerBoundMap=lower,
        upperBoundMap=upper,
        step=IntegerAttr(1, INDEX),
        operandSegmentSizes=segments(len(of_lower), len(of_upper), 0),
    )


def _one_group(size: int) -> Any:
    return DenseIntOrFPElementsAttr.from_list(TensorType(i32, [1]), [size])


def _scf_loop(op: ForOp, builder: Builder) -> Operation:
    lower = extremum_of(builder, "affine.max", op.lower)
    bounds = [lower, extremum_of(builder, "affine.min", op.upper), constant(builder, 1)]
    if op.kind is LoopKind.PARALLEL:
        body, sizes = ended(op.body.block, "scf.reduce", builder), segments(1, 1, 1, 0)
        return upstream("scf.parallel", bounds, regions=[body], operandSegmentSizes=sizes)
    return upstream("scf.for", bounds, regions=[ended(op.body.block, "scf.yield", builder)])


def _if(op: IfOp, builder: Builder) -> list[SSAValue]:
    test = op.condition.owner
    is_set = isinstance(test, TestOp) and is_affine(test.indices)
    condition = test.indices if isinstance(test, TestOp) and is_set else op.condition
    branch(builder, condition, (op.then.block, []), (op.otherwise.block, []))
    return []


Arm = tuple[Block, Sequence[SSAValue]]
"""A block without a terminator, and the values that it is to yield."""


def branch(
    builder: Builder, condition: SSAValue | Sequence[Index], then: Arm, otherwise: Arm
) -> Operation:
    """Branches on an `i1`, or on whether no expression is negative."""
    if isinstance(condition, SSAValue):
        dialect, operands, properties = "scf", [condition], {}
    elif is_affine(condition):
        constraints, operands = set_of(condition)
        dialect, properties = "affine", {"condition": constraints}
    else:
        return branch(builder, all_hold(builder, condition), then, otherwise)

    def region(arm: Arm) -> Region:
        return ended(arm[0], f"{dialect}.yield", builder, *arm[1])

    types = [value.type for value in then[1]]
    regions = [region(then), region(otherwise) if types or otherwise[0].ops else Region()]
    return builder.insert(upstream(f"{dialect}.if", operands, types, regions, **properties))


RULES: dict[type[Operation], Rule] = {StageOp: _stage, ForOp: _loop, IfOp: _if}
