"""Index expressions over lanes, as vectors of `index` and as masks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, i1
from xdsl.ir import SSAValue

from irc.dialects.building import Builder
from irc.dialects.elements import INDEX, element_of, vector_of
from irc.dialects.indexed import Lane
from irc.frontends.export.indices import all_hold, value_of
from irc.frontends.export.ops import elementwise, upstream
from irc.index import Index, Mod

Shape = Sequence[int]


def varies(index: Index) -> bool:
    """Whether `index` may differ between lanes."""
    return any(isinstance(variable, Lane) for variable in index.variables)


def broadcast(builder: Builder, value: SSAValue, shape: Shape) -> SSAValue:
    """Repeats a scalar or a row."""
    element = element_of(value.type)
    return builder.value(upstream("vector.broadcast", [value], [vector_of(element, shape)]))


def vector_index(builder: Builder, index: Index, shape: Shape) -> SSAValue:
    """The sum of a scalar, a constant vector, and the divisions that mix lanes with values."""
    uniform, known, mixed = Index(), Index.of(index.constant), []
    for atom, weight in index.terms.items():
        term = Index({atom: weight})
        if not varies(term):
            uniform += term
        elif all(isinstance(variable, Lane) for variable in term.variables):
            known += term
        else:
            mixed.append(_division(builder, atom, weight, shape))
    parts = [_tabulated(builder, known, shape), *mixed]
    if uniform.terms:
        parts.append(broadcast(builder, value_of(builder, uniform), shape))
    return reduce(lambda a, b: elementwise(builder, "arith.addi", [a, b]), parts)


def _tabulated(builder: Builder, index: Index, shape: Shape) -> SSAValue:
    grid = dict(zip(list(Lane)[-len(shape) :], np.indices(shape, np.int64), strict=True))
    data = np.broadcast_to(index.evaluate(grid), shape).astype(np.int64).tobytes()
    type: Any = vector_of(INDEX, shape)
    return builder.value(arith.ConstantOp(DenseIntOrFPElementsAttr(type, BytesAttr(data))))


def _division(builder: Builder, atom: Any, weight: int, shape: Shape) -> SSAValue:
    def by(name: str, value: SSAValue, number: int) -> SSAValue:
        return elementwise(builder, name, [value, _tabulated(builder, Index.of(number), shape)])

    dividend = vector_index(builder, atom.dividend, shape)
    result = by("arith.floordivsi", dividend, atom.divisor)
    if isinstance(atom, Mod):  # The result of `arith.remsi` has the dividend's sign.
        whole = by("arith.muli", result, atom.divisor)
        result = elementwise(builder, "arith.subi", [dividend, whole])
    return result if weight == 1 else by("arith.muli", result, weight)


def mask_of(builder: Builder, non_negative: Sequence[Index], shape: Shape) -> SSAValue:
    """Whether no expression is negative, in each lane."""
    uniform = [index for index in non_negative if not varies(index)]
    masks = []
    for index in filter(varies, non_negative):
        sides = vector_index(builder, index, shape), _tabulated(builder, Index(), shape)
        masks.append(elementwise(builder, "arith.cmpi", sides, vector_of(i1, shape), "sge"))
    if uniform or not masks:
        masks.append(broadcast(builder, all_hold(builder, uniform), shape))
    return reduce(lambda a, b: elementwise(builder, "arith.andi", [a, b]), masks)
