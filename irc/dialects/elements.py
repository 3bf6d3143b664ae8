"""Element types, shapes and constants, and their NumPy counterparts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from math import prod
from typing import Any, Self

import numpy as np
from xdsl.dialects import arith, builtin
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    MemRefType,
    TensorType,
    VectorType,
)
from xdsl.ir import Attribute, SSAValue

from irc.arrays import Array as Array
from irc.arrays import dtype_named

INDEX = builtin.IndexType()

ELEMENT_TYPES: dict[Attribute, str] = {
    builtin.f16: "float16",
    builtin.bf16: "bfloat16",
    builtin.f32: "float32",
    builtin.f64: "float64",
    builtin.i1: "bool",
    builtin.i8: "int8",
    builtin.i16: "int16",
    builtin.i32: "int32",
    builtin.i64: "int64",
    INDEX: "int64",
}
"""The element types that irc compiles, with their names in NumPy."""

_SHAPED = (TensorType, MemRefType, VectorType)
_LARGEST_INLINE_CONSTANT = 64


def element_of(type: Attribute) -> Attribute:
    """The type of one element; a scalar is its own element."""
    return type.element_type if isinstance(type, _SHAPED) else type


def shape_of(type: Attribute) -> tuple[int, ...]:
    return type.get_shape() if isinstance(type, _SHAPED) else ()


def is_dynamic(type: Attribute) -> bool:
    """Whether `type` has a `?`."""
    return builtin.DYNAMIC_INDEX in shape_of(type)


def dtype_of(type: Attribute) -> np.dtype[Any]:
    return dtype_named(ELEMENT_TYPES[element_of(type)])


def bytes_of(type: Attribute) -> int:
    return prod(shape_of(type)) * dtype_of(type).itemsize


def is_float(type: Attribute) -> bool:
    return isinstance(element_of(type), builtin.AnyFloat)


def tensor_of(element: Attribute, shape: Sequence[int]) -> Attribute:
    return TensorType(element, shape)


def memref_of(element: Attribute, shape: Sequence[int]) -> Attribute:
    return MemRefType(element, shape)


def vector_of(element: Attribute, shape: Sequence[int]) -> Attribute:
    return _vector_of(element, tuple(shape))


@lru_cache(maxsize=256)
def _vector_of(element: Attribute, shape: tuple[int, ...]) -> Attribute:
    return VectorType(element, shape)


class Blob(bytes):
    """The bytes of a dense constant that is printed by name, as a `dense_resource`.

    The name travels with the data, so no table is shared between modules.
    """

    alignment: int

    @classmethod
    def of(cls, data: bytes | memoryview, name: str | None = None, alignment: int = 64) -> Self:
        """Without a `name`, the blob is named by its content."""
        blob = cls(data)
        blob.alignment = alignment
        if name:
            blob.name = name
        return blob

    @cached_property
    def name(self) -> str:
        return f"blob_{sha256(self).hexdigest()[:16]}"


def array_of(attribute: Attribute) -> Array:
    """A scalar or dense constant, as a read-only array. A splat may hold one element only."""
    if isinstance(attribute, IntegerAttr | FloatAttr):
        with np.errstate(all="ignore"):
            return np.array(attribute.value.data).astype(dtype_of(attribute.type))
    assert isinstance(attribute, DenseIntOrFPElementsAttr)
    dtype, shape = dtype_of(attribute.type), shape_of(attribute.type)
    data = np.frombuffer(attribute.data.data, dtype)
    data = data.view(np.uint8) != 0 if dtype == np.bool_ else data
    return np.broadcast_to(data[0], shape) if data.size == 1 else data.reshape(shape)


def scalar_attribute(value: Any, type: Attribute) -> Any:
    """A number as an attribute of the scalar `type`."""
    if isinstance(type, builtin.AnyFloat):
        return FloatAttr(float(value), type)
    assert isinstance(type, builtin.IntegerType | builtin.IndexType)
    return IntegerAttr(int(value), type, truncate_bits=True)


def scalar_constant(value: Any, type: Attribute) -> arith.ConstantOp:
    return arith.ConstantOp(scalar_attribute(value, type))


def tensor_constant(array: Array, element: Attribute) -> arith.ConstantOp:
    raw = np.asarray(array, dtype_of(element)).ravel().view(np.uint8).data
    data = Blob.of(raw) if array.size > _LARGEST_INLINE_CONSTANT else bytes(raw)
    type: Any = tensor_of(element, array.shape)
    return arith.ConstantOp(DenseIntOrFPElementsAttr(type, BytesAttr(data)))


def constant_of(value: SSAValue) -> Array | None:
    """What `value` holds, if it is a constant."""
    return array_of(value.owner.value) if isinstance(value.owner, arith.ConstantOp) else None
