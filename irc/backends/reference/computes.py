"""`irc_tensor.compute`, one box of its results at a time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from irc.backends.reference import boxes
from irc.backends.reference.reductions import reduction_of
from irc.dialects.elements import Array, dtype_of
from irc.dialects.tensor import ComputeOp


def run_compute(op: ComputeOp, captured: Mapping[SSAValue, Any]) -> list[Array]:
    ops, reduce = list(op.body.block.ops)[:-1], op.reduction
    split = len(ops) if reduce is None else ops.index(reduce)
    prologue, epilogue = boxes.Steps(ops[:split]), boxes.Steps(ops[split + 1 :])

    footprints = boxes.footprints_in(op)
    extents: dict[SSAValue, int] = dict(zip(op.axes, op.extents, strict=True))
    held = [frozenset(extents), *(footprints[result] for each in ops for result in each.results)]
    if reduce is None:
        reduction, sizes = None, boxes.box_sizes(extents, held, ())
    else:
        reduction = reduction_of(reduce, footprints)
        extents.update(zip(reduce.axes, reduce.extents, strict=True))
        ordered = reduce.axes if reduction.ordered else ()
        sizes = boxes.box_sizes(extents, held + reduction.footprints, ordered)

    results = [np.empty(op.extents, dtype_of(type)) for type in op.result_types]
    for box in boxes.boxes_of(op, sizes):
        values = {**captured, **boxes.coordinates(box)}
        prologue.run(values, box)
        if reduction is not None:
            reduction.run(values, box, sizes)
        epilogue.run(values, box)
        place = tuple(slice(span.start, span.stop) for span in box.values())
        for result, value in zip(results, op.yielded, strict=True):
            result[place] = values[value]
    return results
