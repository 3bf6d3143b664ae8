"""Element types, and the data of constant tensors."""

from __future__ import annotations

from functools import cached_property
from hashlib import sha256
from math import prod
from typing import Any, NewType

import numpy as np
from onnx import TensorProto, numpy_helper
from xdsl.dialects import arith, builtin
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr
from xdsl.ir import Attribute

from irc.arrays import plausible_weights
from irc.dialects.elements import Array, Blob, dtype_of, tensor_constant, tensor_of
from irc.frontends.onnx.external import ExternalData
from irc.frontends.onnx.problems import NoData, Problem
from irc.limits import MAX_BUFFER_BYTES, MAX_RANK

TypeCode = NewType("TypeCode", int)
"""An attribute that names an element type."""

ELEMENTS: dict[int, Attribute] = {
    TensorProto.FLOAT16: builtin.f16,
    TensorProto.BFLOAT16: builtin.bf16,
    TensorProto.FLOAT: builtin.f32,
    TensorProto.DOUBLE: builtin.f64,
    TensorProto.BOOL: builtin.i1,
    TensorProto.INT8: builtin.i8,
    TensorProto.INT16: builtin.i16,
    TensorProto.INT32: builtin.i32,
    TensorProto.INT64: builtin.i64,
}
TYPE_NAMES = {
    element: TensorProto.DataType.Name(code).lower() for code, element in ELEMENTS.items()
}
"""ONNX's name for each element type."""

_LARGEST_COPIED = 4096
_TYPED_FIELDS = ("float_data", "double_data", "int32_data", "int64_data")


def element_for(code: int) -> Attribute:
    if code in ELEMENTS:
        return ELEMENTS[code]
    is_named = code in TensorProto.DataType.values()
    name = TensorProto.DataType.Name(code).lower() if is_named else f"number {code}"
    raise Problem(f"irc does not support the type {name}")


def require_size(element: Attribute, shape: tuple[int, ...]) -> None:
    if any(size < 0 for size in shape):
        raise Problem(f"the shape {list(shape)} has a negative size")
    if len(shape) > MAX_RANK:
        raise Problem(f"a rank of {len(shape)} is over the limit of {MAX_RANK}")
    if prod(filter(None, shape)) * dtype_of(element).itemsize > MAX_BUFFER_BYTES:
        raise Problem(f"the shape {list(shape)} is over the limit of {MAX_BUFFER_BYTES} bytes")


class Weight:
    """A constant tensor. Every module that is imported from a model shares its bytes."""

    def __init__(
        self, element: Attribute, shape: tuple[int, ...], data: bytes, is_made_up: bool = False
    ) -> None:
        self.element, self.shape, self._data, self.is_made_up = element, shape, data, is_made_up

    @property
    def array(self) -> Array:
        return np.frombuffer(self._data, dtype_of(self.element)).reshape(self.shape)

    @cached_property
    def _digest(self) -> str:
        return sha256(self._data).hexdigest()

    def constant(self) -> arith.ConstantOp:
        if len(self._data) <= _LARGEST_COPIED:
            return tensor_constant(self.array, self.element)
        if not isinstance(self._data, Blob):
            self._data = Blob.of(self._data, f"blob_{self._digest[:16]}")
        type: Any = tensor_of(self.element, self.shape)
        return arith.ConstantOp(DenseIntOrFPElementsAttr(type, BytesAttr(self._data)))

    def __repr__(self) -> str:
        return f"Weight({self.element}, {self.shape}, {self._digest})"


def read_weight(tensor: Any, external: ExternalData) -> Weight:
    element, shape = element_for(tensor.data_type), tuple(tensor.dims)
    require_size(element, shape)
    size = prod(shape) * dtype_of(element).itemsize
    if tensor.data_location == TensorProto.EXTERNAL:
        data = external.read({entry.key: entry.value for entry in tensor.external_data}, size)
    elif not (data := tensor.raw_data) and size:
        if not any(getattr(tensor, field) for field in _TYPED_FIELDS):
            raise NoData("it has a shape but no data; export the model with its weights")
        try:
            data = numpy_helper.to_array(tensor).tobytes()
        except ValueError:
            raise Problem(f"its values do not fill its shape {list(shape)}") from None
    if len(data) != size:
        raise Problem(f"its shape {list(shape)} takes {size} bytes, but it has {len(data)}")
    if element == builtin.i1:
        data = (np.frombuffer(data, np.uint8) != 0).tobytes()
    return Weight(element, shape, data)


def read_or_make_up_weight(tensor: Any, external: ExternalData) -> Weight:
    """For a weight that has no data, random values that follow from its name."""
    try:
        return read_weight(tensor, external)
    except NoData:
        element, shape = element_for(tensor.data_type), tuple(tensor.dims)
        generator = np.random.default_rng(list(sha256(str(tensor.name).encode()).digest()))
        data = plausible_weights(generator, shape, dtype_of(element)).tobytes()
        return Weight(element, shape, data, is_made_up=True)


def read_sparse_weight(sparse: Any, external: ExternalData) -> Weight:
    values, indices = (
        read_weight(sparse.values, external),
        read_weight(sparse.indices, external).array,
    )
    shape = tuple(sparse.dims)
    require_size(values.element, shape)
    dense = np.zeros(prod(shape), dtype_of(values.element))
    try:
        coordinates = tuple(indices.T) if indices.ndim == 2 else (indices,)
        bounds = shape if indices.ndim == 2 else dense.shape
        dense[np.ravel_multi_index(coordinates, bounds)] = values.array.reshape(len(indices))
    except (TypeError, ValueError):
        raise Problem(f"its indices do not fit its values and shape {list(shape)}") from None
    return Weight(values.element, shape, dense.tobytes())
