"""Index expressions as closures, and checked reads and writes at their values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from irc.dialects.building import error_at
from irc.dialects.elements import Array, array_of
from irc.dialects.indexed import AccessOp, IndexedOp, Lane, Slot
from irc.errors import Error
from irc.index import Division, Index, Interval, Mod

Expression = Callable[[Sequence[Any]], Any]

_LARGEST_PADDED_COPY = 1 << 24


def expressions_of(op: IndexedOp) -> list[Expression]:
    """The op's expressions, as functions of the values of its variables."""
    lanes = dict(zip(op.lanes, np.indices(tuple(op.lanes.values()), sparse=True), strict=True))
    return [_closure(index, lanes) for index in op.expressions.data]


def _closure(index: Index, lanes: Mapping[Lane, Array]) -> Expression:
    def atom_closure(atom: Slot | Lane | Division) -> Expression:
        if isinstance(atom, Slot):
            position = atom.position
            return lambda values: values[position]
        if isinstance(atom, Lane):
            return lambda values: lanes[atom]
        dividend, divisor = _closure(atom.dividend, lanes), _int64(atom.divisor)
        if isinstance(atom, Mod):
            return lambda values: dividend(values) % divisor
        return lambda values: dividend(values) // divisor

    if index.variable is not None:
        return atom_closure(index.variable)
    constant = _int64(index.constant)
    terms = [(atom_closure(atom), _int64(weight)) for atom, weight in index.terms.items()]

    def total(values: Sequence[Any]) -> Any:
        result = constant
        for atom, weight in terms:
            result = result + atom(values) * weight
        return result

    return total


def _int64(number: int) -> np.int64:
    return np.int64((number + (1 << 63)) % (1 << 64) - (1 << 63))


def is_inside(subscripts: Sequence[Any], shape: Sequence[int]) -> bool:
    """For scalar subscripts."""
    return all(0 <= subscript < size for subscript, size in zip(subscripts, shape, strict=True))


def gather(op: AccessOp, source: Array, subscripts: Sequence[Any]) -> Any:
    """The elements at subscripts that broadcast together."""
    outside = _outside(subscripts, source.shape)
    if outside is None:
        return source[tuple(subscripts)]
    if op.fallback is None:
        raise _out_of_bounds(op, subscripts, outside)
    if not source.size:
        return array_of(op.fallback)
    clipped = (np.clip(s, 0, size - 1) for s, size in zip(subscripts, source.shape, strict=True))
    return np.where(outside, array_of(op.fallback), source[tuple(clipped)])


def scatter(op: AccessOp, buffer: Array, subscripts: Sequence[Any], values: Array) -> None:
    """Writes `values` in row-major order, so that the last of two writes to an element stays."""
    if (outside := _outside(subscripts, buffer.shape)) is not None:
        raise _out_of_bounds(op, subscripts, outside)
    flat = tuple(np.broadcast_to(subscript, values.shape).ravel() for subscript in subscripts)
    buffer[flat] = values.ravel() if flat else values.flat[-1]


def _outside(subscripts: Sequence[Any], shape: Sequence[int]) -> Any | None:
    """Where some subscript is out of range, or None if none is."""
    masks = ((s < 0) | (s >= size) for s, size in zip(subscripts, shape, strict=True))
    found = [mask for mask in masks if mask.any()]
    return reduce(np.logical_or, found) if found else None


def _out_of_bounds(op: AccessOp, subscripts: Sequence[Any], outside: Any) -> Error:
    mask, *spread = np.broadcast_arrays(outside, *subscripts)
    first = np.unravel_index(mask.argmax(), mask.shape)
    return out_of_bounds(op, [subscript[first] for subscript in spread])


def out_of_bounds(op: AccessOp, subscripts: Sequence[Any]) -> Error:
    verb, element = "writes" if op.WRITES else "reads", ", ".join(map(str, subscripts))
    return error_at(op, f"{op.name} {verb} element [{element}], outside {op.source.type}")


def strided_view(
    source: Array, indices: Sequence[Index], box: Mapping[Any, range], fallback: Array | None
) -> Array | None:
    """The elements at linear subscripts over `box`, with a dimension for each of its axes.

    Nothing is copied unless `fallback` has to be put around the source. None if that cannot be.
    """
    spans = [i.interval(lambda axis: Interval(box[axis][0], box[axis][-1])) for i in indices]
    lows, ends = [int(span.low) for span in spans], [int(span.high) + 1 for span in spans]
    sizes = [end - low for low, end in zip(lows, ends, strict=True)]
    window = source[tuple(slice(max(a, 0), max(b, 0)) for a, b in zip(lows, ends, strict=True))]
    if list(window.shape) != sizes:
        if fallback is None or prod(sizes) > _LARGEST_PADDED_COPY:
            return None
        padded = np.full(sizes, fallback)
        starts = zip((max(-low, 0) for low in lows), window.shape, strict=True)
        padded[tuple(slice(start, start + size) for start, size in starts)] = window
        window = padded
    corner = {axis: span[0] for axis, span in box.items()}
    first = (slice(i.evaluate(corner) - low, None) for i, low in zip(indices, lows, strict=True))
    strides = [
        sum(i.terms.get(axis, 0) * step for i, step in zip(indices, window.strides, strict=True))
        if len(span) > 1
        else 0
        for axis, span in box.items()
    ]
    shape = [len(span) if stride else 1 for span, stride in zip(box.values(), strides, strict=True)]
    return as_strided(window[tuple(first)], shape, strides, writeable=False)
