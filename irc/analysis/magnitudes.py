"""The values that an integer can take, followed back through the stages that compute it."""

from __future__ import annotations

from functools import cache

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import SSAValue

from irc.dialects.elements import array_of, constant_of, dtype_of, element_of
from irc.dialects.tensor import ComputeOp, ReadOp, ReshapeOp
from irc.index import Interval

_MOST_OPS = 64
"""How far back a value is followed. Beyond that, only its type bounds it."""


def range_of(value: SSAValue) -> Interval:
    """Bounds an integer, or each element of a tensor of them, read as signed."""

    @cache
    def bound(value: SSAValue, depth: int) -> Interval:
        whole = _range_of_type(value)
        if depth == _MOST_OPS or whole == Interval(-1, 0):
            return whole
        found = from_operands(value, depth + 1)
        return found if found.within(*whole) else whole

    def from_operands(value: SSAValue, depth: int) -> Interval:
        if (array := constant_of(value)) is not None and array.size:
            return Interval(int(array.min()), int(array.max()))
        match op := value.owner:
            case ComputeOp():
                return bound(op.yielded[op.results.index(value)], depth)
            case ReadOp() if op.fallback is not None:
                outside = int(array_of(op.fallback))
                return _hull(bound(op.tensor, depth), Interval(outside, outside))
            case ReadOp() | ReshapeOp() | arith.ExtSIOp() | arith.TruncIOp():
                return bound(op.operands[0], depth)
            case arith.ExtUIOp():
                low, high = _range_of_type(op.input)
                return Interval(0, high - low)
            case arith.SelectOp():
                return _hull(bound(op.lhs, depth), bound(op.rhs, depth))
            case arith.AddiOp() | arith.SubiOp() | arith.MaxSIOp() | arith.MinSIOp():
                return _combined(op.name, bound(op.lhs, depth), bound(op.rhs, depth))
        return Interval()

    return bound(value, 0)


def _range_of_type(value: SSAValue) -> Interval:
    if (dtype := dtype_of(element_of(value.type))) == np.bool_:
        return Interval(-1, 0)
    return Interval(np.iinfo(dtype).min, np.iinfo(dtype).max)


def _hull(a: Interval, b: Interval) -> Interval:
    return Interval(min(a.low, b.low), max(a.high, b.high))


def _combined(name: str, a: Interval, b: Interval) -> Interval:
    if name == arith.AddiOp.name:
        return Interval(a.low + b.low, a.high + b.high)
    if name == arith.SubiOp.name:
        return Interval(a.low - b.high, a.high - b.low)
    choose = max if name == arith.MaxSIOp.name else min
    return Interval(choose(a.low, b.low), choose(a.high, b.high))
