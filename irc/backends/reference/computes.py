"""`irc_tensor.compute`, one box of its results at a time."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from irc.backends.reference import boxes
from irc.backends.reference.reductions import reduction_of
from irc.backends.reference.values import new_array
from irc.dialects.elements import Array
from irc.dialects.tensor import ComputeOp


def run_compute(
    op: ComputeOp, captured: boxes.Values, tile: Sequence[range] | None = None
) -> list[Array]:
    """The results, or only a `tile` of them."""
    ops, reduce = list(op.body.block.ops)[:-1], op.reduction
    split = len(ops) if reduce is None else ops.index(reduce)
    prologue, epilogue = boxes.Steps(ops[:split]), boxes.Steps(ops[split + 1 :])

    footprints = boxes.footprints_in(op)
    shape = boxes.extents_of(op, captured) if tile is None else tuple(map(len, tile))
    results = [new_array(op, result, shape) for result in op.results]
    extents: dict[SSAValue, int] = dict(zip(op.axes, shape, strict=True))
    held = [frozenset(extents), *(footprints[result] for each in ops for result in each.results)]
    if reduce is None:
        reduction, sizes = None, boxes.box_sizes(extents, held, ())
    else:
        reduction = reduction_of(reduce, footprints)
        extents.update(zip(reduce.axes, boxes.extents_of(reduce, captured), strict=True))
        ordered = reduce.axes if reduction.ordered else ()
        sizes = boxes.box_sizes(extents, held + reduction.footprints, ordered)

    whole: boxes.Box = dict(zip(op.axes, tile or map(range, shape), strict=True))
    for box in boxes.pieces_of(whole, sizes):
        values = {**captured, **boxes.coordinates(box)}
        prologue.run(values, box)
        if reduction is not None:
            reduction.run(values, box, sizes)
        epilogue.run(values, box)
        place = tuple(
            slice(span.start - whole[axis].start, span.stop - whole[axis].start)
            for axis, span in box.items()
        )
        for result, value in zip(results, op.yielded, strict=True):
            result[place] = values[value]
    return results
