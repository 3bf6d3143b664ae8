"""Element types, and the data of tensors: in the model, or in files beside it."""

from __future__ import annotations

import os
from functools import cached_property
from hashlib import sha256
from math import prod
from pathlib import Path
from typing import Any, NewType

import numpy as np
from onnx import TensorProto, numpy_helper
from xdsl.dialects import arith, builtin
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr
from xdsl.ir import Attribute

from irc.dialects.elements import Array, Blob, dtype_of, tensor_constant, tensor_of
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


class Unreadable(Exception):
    """Says what is wrong with a part of a model. The caller knows which part it is."""


def element_for(code: int) -> Attribute:
    if code in ELEMENTS:
        return ELEMENTS[code]
    is_named = code in TensorProto.DataType.values()
    name = TensorProto.DataType.Name(code).lower() if is_named else f"number {code}"
    raise Unreadable(f"irc does not support the type {name}")


def require_size(element: Attribute, shape: tuple[int, ...]) -> None:
    if any(size < 0 for size in shape):
        raise Unreadable(f"the shape {list(shape)} has a negative size")
    if len(shape) > MAX_RANK:
        raise Unreadable(f"a rank of {len(shape)} is over the limit of {MAX_RANK}")
    if prod(filter(None, shape)) * dtype_of(element).itemsize > MAX_BUFFER_BYTES:
        raise Unreadable(f"the shape {list(shape)} is over the limit of {MAX_BUFFER_BYTES} bytes")


class Weight:
    """A constant tensor. Every module that is imported from a model shares its bytes."""

    def __init__(self, element: Attribute, shape: tuple[int, ...], data: bytes) -> None:
        self.element, self.shape, self._data = element, shape, data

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


def read_weight(tensor: Any, model: Path | None) -> Weight:
    """`model` is the file that `tensor` is from, if it is from one."""
    element, shape = element_for(tensor.data_type), tuple(tensor.dims)
    require_size(element, shape)
    size = prod(shape) * dtype_of(element).itemsize
    if tensor.data_location == TensorProto.EXTERNAL:
        data = _external_data(tensor, model, size)
    elif not (data := tensor.raw_data) and size:
        if not any(getattr(tensor, field) for field in _TYPED_FIELDS):
            raise Unreadable("it has a shape but no data; export the model with its weights")
        try:
            data = numpy_helper.to_array(tensor).tobytes()
        except ValueError:
            raise Unreadable(f"its values do not fill its shape {list(shape)}") from None
    if len(data) != size:
        raise Unreadable(f"its shape {list(shape)} takes {size} bytes, but it has {len(data)}")
    if element == builtin.i1:
        data = (np.frombuffer(data, np.uint8) != 0).tobytes()
    return Weight(element, shape, data)


def read_sparse_weight(sparse: Any, model: Path | None) -> Weight:
    values, indices = read_weight(sparse.values, model), read_weight(sparse.indices, model).array
    shape = tuple(sparse.dims)
    require_size(values.element, shape)
    dense = np.zeros(prod(shape), dtype_of(values.element))
    try:
        coordinates = tuple(indices.T) if indices.ndim == 2 else (indices,)
        bounds = shape if indices.ndim == 2 else dense.shape
        dense[np.ravel_multi_index(coordinates, bounds)] = values.array.reshape(len(indices))
    except (TypeError, ValueError):
        raise Unreadable(f"its indices do not fit its values and shape {list(shape)}") from None
    return Weight(values.element, shape, dense.tobytes())


def _external_data(tensor: Any, model: Path | None, size: int) -> bytes:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    path = _external_file(location, model)
    offset, length = _count(entries, "offset", 0), _count(entries, "length", size)
    if length != size:
        raise Unreadable(f"its shape takes {size} bytes, but its external length is {length}")
    try:
        if (available := path.stat().st_size) < offset + length:
            wanted = f"{length} bytes at offset {offset}"
            raise Unreadable(f"its data is {wanted} of {location!r}, which has only {available}")
        if not path.is_file():
            raise Unreadable(f"its external data {location!r} is not a regular file")
        with path.open("rb") as stream:
            stream.seek(offset)
            return stream.read(length)
    except OSError as error:
        raise Unreadable(f"cannot read its external data {location!r}: {error.strerror}") from None


def _external_file(location: object, model: Path | None) -> Path:
    if model is None:
        advice = "pass the Path of the model's file, or load it with its external data"
        raise Unreadable(f"its data is in the file {location!r}; {advice}")
    if not isinstance(location, str) or not location or "\0" in location:
        raise Unreadable(f"its external data has the location {location!r}, which names no file")
    path = Path(os.path.realpath(model.parent / location))
    # A download cache links the model and its data into one folder of blobs.
    folders = Path(os.path.realpath(model.parent)), Path(os.path.realpath(model)).parent
    climbs = Path(location).is_absolute() or Path(os.path.normpath(location)).parts[:1] == ("..",)
    if climbs or not any(map(path.is_relative_to, folders)):
        raise Unreadable(f"its external data {location!r} is outside the model's folder")
    return path


def _count(entries: dict[str, Any], key: str, default: int) -> int:
    text = entries.get(key, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 20):
        raise Unreadable(f"its external {key} must be a number of bytes, got {text!r}")
    return int(text)
