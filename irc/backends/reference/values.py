"""The ops with no region and at most one result, as functions of their operands' values."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce, singledispatch
from math import prod
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, StringAttr, TensorType, VectorType
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of
from irc.analysis.sizes import is_asserted
from irc.backends import failures
from irc.backends.reference import accesses
from irc.backends.reference.scalars import Function, combine_along_first_axis, scalar_function
from irc.dialects import affine, layout, tensor, vector
from irc.dialects.building import error_at
from irc.dialects.elements import Array, array_of, dtype_of, element_of, shape_of
from irc.dialects.indexed import IndexedOp, Slot
from irc.dialects.scalars import SCALAR_OPS, predicate_of
from irc.index import Index
from irc.limits import MAX_BUFFER_BYTES


@singledispatch
def function_of(op: Operation) -> Function:
    """Ops that a compute may hold also take arrays in place of scalars."""
    if op.name in SCALAR_OPS:
        return scalar_function(op.name, element_of(op.results[0].type), predicate_of(op))
    if op.name == "cf.assert":
        return partial(_check, op)
    raise error_at(op, f"the reference interpreter cannot run '{op.name}'")


def _check(op: Operation, condition: Any) -> None:
    if not condition.all():
        message = op.get_attr_or_prop("msg")
        text = message.data if isinstance(message, StringAttr) else ""
        raise error_at(op, f"assertion failed: {text}")


@function_of.register
def _constant(op: arith.ConstantOp) -> Function:
    array = array_of(op.value)
    value = array if isinstance(op.result.type, TensorType | MemRefType | VectorType) else array[()]
    return lambda: value


# Index expressions


def _over_lanes(op: IndexedOp, function: Function) -> Function:
    """Gives the result all of the op's lanes, though its expressions may not use them all."""
    shape = tuple(op.lanes.values())
    return (lambda *values: np.broadcast_to(function(*values), shape)) if shape else function


@function_of.register
def _index(op: affine.IndexOp | vector.IndexOp) -> Function:
    (expression,) = accesses.expressions_of(op)
    return _over_lanes(op, lambda *values: expression(values))


@function_of.register
def _test(op: affine.TestOp | vector.TestOp) -> Function:
    if not op.lanes and is_asserted(op) and not isinstance(op.parent_op(), tensor.AxesOp):
        return partial(_holds_exactly, op.expressions.data)
    expressions = accesses.expressions_of(op)
    return _over_lanes(
        op, lambda *values: reduce(np.logical_and, (e(values) >= 0 for e in expressions), np.True_)
    )


def _holds_exactly(conditions: Sequence[Index], *values: Any) -> np.bool_:
    integers = {Slot(position): int(value) for position, value in enumerate(values)}
    return np.bool_(all(condition.evaluate(integers) >= 0 for condition in conditions))


# Reads and writes


@function_of.register
def _read(op: tensor.ReadOp | affine.LoadLike) -> Function:
    expressions = accesses.expressions_of(op)
    return _over_lanes(
        op, lambda source, *values: accesses.gather(op, source, [e(values) for e in expressions])
    )


def scalar_load(op: affine.LoadOp | tensor.ReadOp) -> Function:
    """A quicker `function_of(op)` for scalar subscripts."""
    expressions = accesses.expressions_of(op)

    def load(source: Array, *values: Any) -> Any:
        subscripts = tuple([expression(values) for expression in expressions])
        if accesses.is_inside(subscripts, source.shape):
            return source[subscripts]
        return accesses.gather(op, source, subscripts)

    return load


def _require_writable(op: affine.WriteLike) -> None:
    if isinstance(root_of(op.source).type, TensorType):
        raise error_at(op, f"{op.name} writes to a tensor or a constant, which never changes")


@function_of.register
def _store(op: affine.StoreOp | affine.AccumulateOp) -> Function:
    _require_writable(op)
    expressions = accesses.expressions_of(op)
    combine = None
    if isinstance(op, affine.AccumulateOp):
        combine = scalar_function(f"arith.{op.combiner.data}", op.value.type)

    def store(value: Any, buffer: Array, *values: Any) -> None:
        subscripts = tuple([expression(values) for expression in expressions])
        if not accesses.is_inside(subscripts, buffer.shape):
            raise accesses.out_of_bounds(op, subscripts)
        buffer[subscripts] = value if combine is None else combine(buffer[subscripts], value)

    return store


@function_of.register
def _vector_store(op: vector.StoreOp) -> Function:
    _require_writable(op)
    expressions = accesses.expressions_of(op)
    return lambda value, buffer, *values: accesses.scatter(
        op, buffer, [expression(values) for expression in expressions], value
    )


@function_of.register
def _prefetch(op: affine.PrefetchOp) -> Function:
    return lambda *_: None


# Whole tensors and buffers


def new_array(op: Operation, value: SSAValue, shape: Sequence[int]) -> Array:
    """Zeros for `value`, a result of `op`."""
    if not _is_allowed(shape, value):
        raise error_at(op, failures.bad_size(value))
    return np.zeros(shape, dtype_of(value.type))


def _is_allowed(shape: Sequence[int], value: SSAValue) -> bool:
    size = prod(filter(None, shape)) * dtype_of(value.type).itemsize
    return min(shape, default=0) >= 0 and size <= MAX_BUFFER_BYTES


def _shape(op: tensor.ShapingOp, sizes: Sequence[Any]) -> list[int]:
    rest = map(int, sizes)
    return [next(rest) if extent == DYNAMIC_INDEX else extent for extent in op.extents]


@function_of.register
def _dim(op: affine.DimOp) -> Function:
    return lambda source: np.int64(source.shape[op.dimension])


@function_of.register
def _alloc(op: affine.AllocOp) -> Function:
    return lambda *sizes: new_array(op, op.result, _shape(op, sizes))


@function_of.register
def _boundary(op: affine.FromTensorOp | affine.ToTensorOp) -> Function:
    return lambda source: source


@function_of.register
def _reshape(op: tensor.ReshapeOp | affine.ViewOp) -> Function:
    def reshape(source: Array, *sizes: Any) -> Array:
        shape = _shape(op, sizes)
        if not _is_allowed(shape, op.result) or prod(shape) != source.size:
            raise error_at(op, failures.bad_view(op.source, op.result))
        return source.reshape(shape)

    return reshape


def _cuts(blocked: layout.Layout, plain: Sequence[int]) -> tuple[list[int], list[int], list[int]]:
    """The padded shape, the shape with each dimension cut in two, and the packed order of that."""
    sizes = [dict(blocked.blocks).get(dim, 1) for dim in range(len(plain))]
    pairs = [(-(-extent // size), size) for extent, size in zip(plain, sizes, strict=True)]
    inner = [dim for dim, _ in blocked.blocks]
    inner += [dim for dim in range(len(plain)) if dim not in inner]
    order = [2 * dim for dim in blocked.order] + [2 * dim + 1 for dim in inner]
    return [count * size for count, size in pairs], [n for pair in pairs for n in pair], order


@function_of.register
def _pack(op: layout.PackOp) -> Function:
    def pack(source: Array) -> Array:
        plain, packed = source.shape, op.layout.packed_shape(source.shape)
        padded, cut, order = _cuts(op.layout, plain)
        if list(plain) != padded:
            filled = np.zeros(padded, source.dtype)
            filled[tuple(map(slice, plain))] = source
            source = filled
        return source.reshape(cut).transpose(order).reshape(packed)

    return pack


@function_of.register
def _unpack(op: layout.UnpackOp) -> Function:
    def unpack(source: Array) -> Array:
        plain = [
            source.shape[op.source_dimension(dim)] if size == DYNAMIC_INDEX else size
            for dim, size in enumerate(shape_of(op.result.type))
        ]
        padded, cut, order = _cuts(op.layout, plain)
        whole = source.reshape([cut[dim] for dim in order]).transpose(np.argsort(order))
        kept: Any = (*map(slice, plain), ...)
        return np.asarray(whole.reshape(padded)[kept])

    return unpack


@function_of.register
def _interleave(op: layout.InterleaveOp) -> Function:
    def interleave(*sources: Array) -> Array:
        shape = np.multiply(sources[0].shape, op.factors, dtype=int, casting="unsafe")
        woven = np.empty(shape, sources[0].dtype)
        for place, source in zip(np.ndindex(op.factors), sources, strict=True):
            woven[tuple(map(slice, place, shape, op.factors))] = source
        return woven

    return interleave


# Vectors


@function_of.register
def _splat(op: vector.SplatOp) -> Function:
    return partial(np.full, shape_of(op.result.type))


@function_of.register
def _map(op: vector.MapOp) -> Function:
    return scalar_function(op.function.data, element_of(op.result.type), predicate_of(op))


@function_of.register
def _fma(op: vector.FmaOp) -> Function:
    return scalar_function("math.fma", element_of(op.result.type))


@function_of.register
def _transpose(op: vector.TransposeOp) -> Function:
    return np.transpose


@function_of.register
def _reduce(op: vector.ReduceOp) -> Function:
    combiner = scalar_function(f"arith.{op.combiner.data}", op.result.type)
    return lambda source: combine_along_first_axis(combiner, source.ravel())
