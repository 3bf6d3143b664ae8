"""torch-mlir's `tm_tensor`. A scan, a scatter and a sort become loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import i64
from xdsl.ir import Operation, SSAValue

from irc.dialects.affine import AllocOp, ToTensorOp
from irc.dialects.building import Builder
from irc.dialects.elements import INDEX, element_of
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import build_shape
from irc.dialects.terms import Term
from irc.frontends.upstream import loops
from irc.frontends.upstream.attention import import_attention
from irc.frontends.upstream.indices import value_of
from irc.frontends.upstream.requirements import common_shape, common_size
from irc.frontends.upstream.rules import Rule, integers_of, property_of, yielded_by
from irc.frontends.upstream.tensor import as_buffer, as_new_buffer, on_plain_tensors
from irc.frontends.upstream.views import load, sizes_of, store
from irc.index import Index


def _scan(op: Operation, builder: Builder) -> list[SSAValue]:
    """An inclusive scan starts from its first element, and any other from its accumulator."""
    dim, lag = _dimension_of(op), not property_of(op, "inclusive").value.data
    sizes = common_shape(op, map(sizes_of, op.operands[:2]))
    others = common_shape(op, [sizes[:dim] + sizes[dim + 1 :], sizes_of(op.operands[2])])
    source, totals = as_buffer(op.operands[0], builder), as_new_buffer(op.operands[2], builder)
    output = _allocate(builder, op.operands[1], sizes)

    def sweep(
        lower: int, upper: Sequence[Index]
    ) -> tuple[Builder, list[Index], Index, list[Index]]:
        inside, before = _open(builder, others[:dim])
        inside, at = loops.open_loop(inside, None, [Index.of(lower)], upper)
        inside, after = _open(inside, others[dim:])
        return inside, before, at, after

    inside, before, at, after = sweep(0, [Index.of(1), sizes[dim]])
    here = [*before, at, *after]
    first = load(inside, totals, before + after) if lag else load(inside, source, here)
    store(inside, first, output, here)

    inside, before, at, after = sweep(1, [sizes[dim]])
    previous = load(inside, output, [*before, at - 1, *after])
    total = _body(op, inside, previous, load(inside, source, [*before, at - int(lag), *after]))
    store(inside, total, output, [*before, at, *after])
    store(inside, total, totals, before + after)
    return [builder.value(ToTensorOp(buffer)) for buffer in (output, totals)]


def _scatter(op: Operation, builder: Builder) -> list[SSAValue]:
    """Updates go in order, and each is a slice that starts where its row of indices says."""
    sizes, dims = sizes_of(op.operands[0]), integers_of(op, "dimension_map")
    count, depth = sizes_of(op.operands[1])
    sizes[0], _ = common_size(op, [sizes[0], count]), common_size(op, [depth, Index.of(len(dims))])
    updates, indices = (as_buffer(value, builder) for value in op.operands[:2])
    whole = as_new_buffer(op.operands[2], builder)
    inside, (number,) = _open(builder, sizes[:1])
    starts = [Index()] * len(sizes_of(whole))
    for column, dim in enumerate(dims):
        start = load(inside, indices, [number, Index.of(column)])
        starts[dim] = Index.of(inside.value(scalar_op("arith.index_cast", [start], INDEX)))
    inside, within = _open(inside, sizes[1:])
    offsets = [Index()] * (len(starts) - len(within)) + within
    place = [start + offset for start, offset in zip(starts, offsets, strict=True)]
    update = load(inside, updates, [number, *within])
    store(inside, _body(op, inside, update, load(inside, whole, place)), whole, place)
    return [builder.value(ToTensorOp(whole))]


def _sort(op: Operation, builder: Builder) -> list[SSAValue]:
    """A stable merge sort of each row's positions. The body says whether two are in order."""
    dim, sizes = _dimension_of(op), common_shape(op, map(sizes_of, op.operands))
    sources = [as_buffer(value, builder) for value in op.operands]
    outputs = [_allocate(builder, value, sizes) for value in op.operands]
    length = sizes[dim]
    rounds, shape = _halvings(builder, length), build_shape(builder, [Index.of(2), length])
    in_row, row = _open(builder, sizes[:dim] + sizes[dim + 1 :])
    orders = in_row.value(AllocOp(INDEX, shape), "orders")

    def at(position: Index | SSAValue) -> list[Index]:
        return [*row[:dim], Index.of(position), *row[dim:]]

    def in_order(inside: Builder, *pair: SSAValue) -> SSAValue:
        return _body(op, inside, *(load(inside, each, at(i)) for each in sources for i in pair))

    inside, (k,) = _open(in_row, [length])
    store(inside, value_of(inside, k), orders, [Index(), k])
    inside, (level,) = _open(in_row, [rounds])
    _merge_runs(inside, orders, level, length, in_order)
    inside, (k,) = _open(in_row, [length])
    position = load(inside, orders, [rounds % 2, k])
    for source, output in zip(sources, outputs, strict=True):
        store(inside, load(inside, source, at(position)), output, at(k))
    return [builder.value(ToTensorOp(output)) for output in outputs]


def _merge_runs(
    builder: Builder,
    orders: SSAValue,
    level: Index,
    length: Index,
    in_order: Callable[..., SSAValue],
) -> None:
    """Merges each two runs of 2**level positions, from one row of `orders` into the other."""
    cells = loops.cells_holding(builder, [value_of(builder, Index())])
    inside, (k,) = _open(builder, [length])
    end, place, shift = (Term(inside, value_of(inside, i)) for i in (length, k, level))
    run = shift.like(1).apply("arith.shli", shift)
    merged = place & (run + run - 1)
    from_left = Term(inside, *loops.load_cells(inside, cells)).unless(merged.compare("eq", 0), 0)
    left, right = place - merged + from_left, place + run - from_left
    clamped = (Index.of(side.apply("arith.minsi", end - 1).value) for side in (left, right))
    first, second = (Term(inside, load(inside, orders, [level % 2, i])) for i in clamped)
    right_is_spent = (merged - from_left).compare("sge", run) | right.compare("sge", end)
    left_is_next = right_is_spent | Term(inside, in_order(inside, first.value, second.value))
    takes_left = left_is_next & from_left.compare("slt", run)
    store(inside, second.unless(takes_left, first).value, orders, [(level + 1) % 2, k])
    loops.store_cells(inside, cells, [from_left.unless(takes_left, from_left + 1).value])


def _dimension_of(op: Operation) -> int:
    return int(property_of(op, "dimension").value.data)


def _halvings(builder: Builder, length: Index) -> Index:
    """The bits in `length - 1`."""
    if length.is_constant:
        return Index.of(max(length.constant - 1, 0).bit_length())
    last = Term(builder, value_of(builder, length - 1)).cast("index_cast", i64)
    zeros = last.apply("arith.maxsi", 0).apply("math.ctlz")
    return Index.of((zeros.like(64) - zeros).cast("index_cast", INDEX).value)


def _open(builder: Builder, sizes: Sequence[Index]) -> tuple[Builder, list[Index]]:
    return loops.open_nest(builder, [None] * len(sizes), sizes)


def _allocate(builder: Builder, like: SSAValue, sizes: Sequence[Index]) -> SSAValue:
    return builder.value(AllocOp(element_of(like.type), build_shape(builder, sizes)))


def _body(op: Operation, builder: Builder, *arguments: SSAValue) -> SSAValue:
    """What the op's region yields for `arguments`."""
    block = op.regions[0].block
    values: dict[SSAValue, SSAValue] = dict(zip(block.args, arguments, strict=True))
    for nested in list(block.ops)[:-1]:
        builder.insert(nested.clone(values))
    (value,) = yielded_by(op)
    return values.get(value, value)


RULES: dict[str, Rule] = {
    "tm_tensor.scan": on_plain_tensors(_scan),
    "tm_tensor.scatter": on_plain_tensors(_scatter),
    "tm_tensor.sort": on_plain_tensors(_sort),
    "tm_tensor.attention": on_plain_tensors(import_attention),
}
