"""The `affine` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineConstraintKind, AffineMap

from irc.dialects.affine import TestOp
from irc.dialects.building import Builder
from irc.dialects.elements import scalar_constant
from irc.dialects.scalars import combiner_fits, identity_of, scalar_op
from irc.frontends.upstream import loops, views
from irc.frontends.upstream.indices import apply_map, extremum_of, indices_from, value_of
from irc.frontends.upstream.rules import (
    Rule,
    Unsupported,
    integers_of,
    property_of,
    require_scalars,
    segments_of,
    split,
)
from irc.index import Index

_REDUCTIONS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui"),
    *("minimumf", "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori"),
)
"""The combiner that each value of `arith::AtomicRMWKind` stands for."""

_SIGNS = {
    AffineConstraintKind.ge: (1,),
    AffineConstraintKind.le: (-1,),
    AffineConstraintKind.eq: (1, -1),
}
"""The multiples of `lhs - rhs` that a constraint wants not to be negative."""


def _applied(
    builder: Builder, op: Operation, name: str, operands: Sequence[SSAValue]
) -> list[Index]:
    return apply_map(builder, property_of(op, name).data, operands)


def _apply(op: Operation, builder: Builder) -> list[SSAValue]:
    return [value_of(builder, index) for index in _applied(builder, op, "map", op.operands)]


def _extremum(name: str, op: Operation, builder: Builder) -> list[SSAValue]:
    indices = _applied(builder, op, "map", op.operands)
    return [value_of(builder, extremum_of(builder, name, indices))]


def _load(op: Operation, builder: Builder) -> list[SSAValue]:
    buffer, *operands = op.operands
    return [views.load(builder, buffer, _applied(builder, op, "map", operands))]


def _store(op: Operation, builder: Builder) -> list[SSAValue]:
    value, buffer, *operands = op.operands
    views.store(builder, value, buffer, _applied(builder, op, "map", operands))
    return []


def _for(op: Operation, builder: Builder) -> list[SSAValue]:
    lower, upper, initial = segments_of(op)
    body, cells = op.regions[0].block, loops.cells_holding(builder, initial)
    inside, variable = loops.open_loop(
        builder,
        body.args[0].name_hint,
        _applied(builder, op, "lowerBoundMap", lower),
        _applied(builder, op, "upperBoundMap", upper),
        Index.of(property_of(op, "step").value.data),
    )
    loops.iterate(inside, body, value_of(inside, variable), cells)
    return loops.load_cells(builder, cells)


def _parallel(op: Operation, builder: Builder) -> list[SSAValue]:
    require_scalars(op.result_types, "reduces")
    combiners = [_REDUCTIONS[kind] for kind in integers_of(op, "reductions")]
    identities = []
    for combiner, type in zip(combiners, op.result_types, strict=True):
        if not combiner_fits(combiner, type):
            raise Unsupported(f"'{combiner}' is not a combiner of {type}")
        identities.append(builder.value(scalar_constant(identity_of(combiner, type), type)))
    cells = loops.cells_holding(builder, identities)

    lower_map = property_of(op, "lowerBoundsMap").data
    count = lower_map.num_dims + lower_map.num_symbols
    lowers = apply_map(builder, lower_map, op.operands[:count])
    uppers = _applied(builder, op, "upperBoundsMap", op.operands[count:])
    inside, variables = loops.open_parallel(
        builder,
        op.regions[0].block,
        split(lowers, integers_of(op, "lowerBoundsGroups")),
        split(uppers, integers_of(op, "upperBoundsGroups")),
        indices_from(integers_of(op, "steps")),
    )
    terms = loops.splice(inside, op.regions[0].block, variables)
    parts = zip(combiners, loops.load_cells(inside, cells), terms, strict=True)
    totals = [inside.value(scalar_op(f"arith.{name}", pair)) for name, *pair in parts]
    loops.store_cells(inside, cells, totals)
    return loops.load_cells(builder, cells)


def _if(op: Operation, builder: Builder) -> list[SSAValue]:
    condition, tests = property_of(op, "condition").data, []
    for constraint in condition.constraints:
        sides = (constraint.lhs, constraint.rhs)
        map = AffineMap(condition.num_dims, condition.num_symbols, sides)
        lhs, rhs = apply_map(builder, map, op.operands)
        tests += [(lhs - rhs) * sign for sign in _SIGNS[constraint.kind]]
    return loops.branch(op, builder, builder.value(TestOp(tests or [0])))


RULES: dict[str, Rule] = {
    "affine.apply": _apply,
    "affine.min": partial(_extremum, "arith.minsi"),
    "affine.max": partial(_extremum, "arith.maxsi"),
    "affine.load": _load,
    "affine.store": _store,
    "affine.for": _for,
    "affine.parallel": _parallel,
    "affine.if": _if,
}
