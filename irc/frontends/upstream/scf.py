"""The `scf` dialect."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from irc.dialects.building import Builder, replace
from irc.dialects.elements import INDEX
from irc.dialects.scalars import scalar_op
from irc.frontends.upstream import loops
from irc.frontends.upstream.indices import bounds_from, index_of, indices_from, integer_of, value_of
from irc.frontends.upstream.rules import (
    Rule,
    Unsupported,
    mixed,
    property_of,
    refuse,
    require_scalars,
    segments_of,
)


def _as_index(builder: Builder, value: SSAValue) -> SSAValue:
    if value.type == INDEX or integer_of(value) is not None:
        return value
    return builder.value(scalar_op("arith.index_cast", [value], INDEX))


def _for(op: Operation, builder: Builder) -> list[SSAValue]:
    if property_of(op, "unsignedCmp") is not None:
        raise Unsupported("it compares its bounds as unsigned")
    body = op.regions[0].block
    counter = body.args[0]
    require_scalars([counter.type], "counts in")
    lower, upper, step = (_as_index(builder, value) for value in op.operands[:3])
    cells = loops.cells_holding(builder, op.operands[3:])
    inside, index = loops.open_loop(
        builder,
        counter.name_hint,
        bounds_from(lower, "arith.maxsi"),
        bounds_from(upper, "arith.minsi"),
        index_of(step),
    )
    variable = value_of(inside, index)
    if counter.type != INDEX:
        # The counter lies between its bounds, so a cast back to index loses nothing.
        for user in [use.operation for use in counter.uses]:
            if user.name == "arith.index_cast":
                replace(user, [variable])
        variable = inside.value(scalar_op("arith.index_cast", [variable], counter.type))
    loops.iterate(inside, body, variable, cells)
    return loops.load_cells(builder, cells)


def _parallel(op: Operation, builder: Builder) -> list[SSAValue]:
    lowers, uppers, steps, initial = segments_of(op)
    body, cells = op.regions[0].block, loops.cells_holding(builder, initial)
    inside, variables = loops.open_parallel(
        builder,
        body,
        [bounds_from(lower, "arith.maxsi") for lower in lowers],
        [bounds_from(upper, "arith.minsi") for upper in uppers],
        indices_from(steps),
    )
    terms, reduce = loops.splice(inside, body, variables), body.last_op
    assert reduce is not None
    for region, cell, term in zip(reduce.regions, cells, terms, strict=True):
        (total,) = loops.load_cells(inside, [cell])
        loops.store_cells(inside, [cell], loops.splice(inside, region.block, [total, term]))
    return loops.load_cells(builder, cells)


def _forall(op: Operation, builder: Builder) -> list[SSAValue]:
    if op.results:
        raise Unsupported("it carries tensors")
    names = ("staticLowerBound", "staticUpperBound", "staticStep")
    lowers, uppers, steps = (
        indices_from(mixed(op, name, dynamic))
        for name, dynamic in zip(names, segments_of(op), strict=False)
    )
    body = op.regions[0].block
    inside, variables = loops.open_parallel(
        builder, body, [[lower] for lower in lowers], [[upper] for upper in uppers], steps
    )
    loops.splice(inside, body, variables)
    return []


RULES: dict[str, Rule] = {
    "scf.for": _for,
    "scf.parallel": _parallel,
    "scf.forall": _forall,
    "scf.if": lambda op, builder: loops.branch(op, builder, op.operands[0]),
    "scf.execute_region": loops.inline_region,
    "scf.while": refuse("irc's loops need bounds that are known when they start"),
}
