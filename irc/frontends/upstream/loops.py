"""Building `irc_affine` loops and branches, for both `affine` and `scf`.

Values that upstream carries through regions go through rank-0 buffers, called cells here.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from xdsl.ir import Attribute, Block, Operation, SSAValue

from irc.dialects.affine import AllocOp, ForOp, IfOp, LoadOp, StoreOp
from irc.dialects.building import Builder
from irc.frontends.upstream.indices import combine, extremum_of, value_of
from irc.frontends.upstream.names import loop_name
from irc.frontends.upstream.rules import Unsupported, require_scalars
from irc.index import Index

ONE = Index.of(1)


def open_loop(
    builder: Builder,
    hint: str | None,
    lower: Sequence[Index],
    upper: Sequence[Index],
    step: Index = ONE,
) -> tuple[Builder, Index]:
    """A loop of step 1. Gives a builder for its body, and what the source's variable is there."""
    if step.is_constant and step.constant <= 0:
        raise Unsupported(f"its step is {step.constant}, which is not positive")
    if step == ONE:
        loop = builder.insert(ForOp(loop_name(builder, hint), lower, upper))
        return builder.inside(loop), Index.of(loop.variable)
    start = extremum_of(builder, "arith.maxsi", lower)
    trips = [combine(builder, "arith.ceildivsi", end - start, step) for end in upper]
    loop = builder.insert(ForOp(loop_name(builder, hint), [0], trips))
    inside = builder.inside(loop)
    return inside, start + combine(inside, "arith.muli", step, Index.of(loop.variable))


def open_nest(
    builder: Builder, hints: Iterable[str | None], extents: Iterable[Index]
) -> tuple[Builder, list[Index]]:
    """Loops from zero, one inside the other."""
    variables = []
    for hint, extent in zip(hints, extents, strict=True):
        builder, variable = open_loop(builder, hint, [Index()], [extent])
        variables.append(variable)
    return builder, variables


def open_parallel(
    builder: Builder,
    body: Block,
    lowers: Iterable[Sequence[Index]],
    uppers: Iterable[Sequence[Index]],
    steps: Iterable[Index],
) -> tuple[Builder, list[SSAValue]]:
    """A serial loop for each of the body's arguments, and what replaces those."""
    variables = []
    for argument, lower, upper, step in zip(body.args, lowers, uppers, steps, strict=True):
        builder, variable = open_loop(builder, argument.name_hint, lower, upper, step)
        variables.append(variable)
    return builder, [value_of(builder, variable) for variable in variables]


def splice(builder: Builder, block: Block, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
    """Moves all of `block` but its terminator to `builder`, and gives what it yields."""
    for parameter, argument in zip(block.args, arguments, strict=True):
        parameter.replace_all_uses_with(argument)
    *ops, terminator = block.ops
    builder.move(ops)
    return tuple(terminator.operands)


def new_cells(builder: Builder, types: Sequence[Attribute]) -> list[SSAValue]:
    require_scalars(types, "carries")
    return [builder.value(AllocOp(type, ()), "cell") for type in types]


def load_cells(builder: Builder, cells: Iterable[SSAValue]) -> list[SSAValue]:
    return [builder.value(LoadOp(cell, ())) for cell in cells]


def store_cells(builder: Builder, cells: Iterable[SSAValue], values: Iterable[SSAValue]) -> None:
    for cell, value in zip(cells, values, strict=True):
        builder.insert(StoreOp(value, cell, ()))


def cells_holding(builder: Builder, values: Sequence[SSAValue]) -> list[SSAValue]:
    cells = new_cells(builder, [value.type for value in values])
    store_cells(builder, cells, values)
    return cells


def iterate(builder: Builder, body: Block, variable: SSAValue, cells: Sequence[SSAValue]) -> None:
    """Fills a loop. Every cell is loaded before any is stored, so a swap comes out right."""
    store_cells(builder, cells, splice(builder, body, [variable, *load_cells(builder, cells)]))


def branch(op: Operation, builder: Builder, condition: SSAValue) -> list[SSAValue]:
    """Replaces an `if` of either dialect."""
    cells = new_cells(builder, op.result_types)
    new = builder.insert(IfOp(condition))
    for number, region in enumerate(op.regions):
        if region.blocks:
            inside = builder.inside(new, number)
            store_cells(inside, cells, splice(inside, region.block, ()))
    return load_cells(builder, cells)


def inline_region(op: Operation, builder: Builder) -> Sequence[SSAValue]:
    """Replaces an op that runs its region once."""
    if len(op.regions[0].blocks) != 1:
        raise Unsupported("its region has several blocks")
    return splice(builder, op.regions[0].block, ())
