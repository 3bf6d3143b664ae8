"""A tensor as a kernel sees it: a strided view of some storage."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, NoReturn, Self

from irc.backends.nki.simulator.dtypes import DType
from irc.backends.nki.simulator.layouts import Shape, dense_strides, layout_of, restride
from irc.backends.nki.simulator.storage import Memory, Storage
from irc.errors import Error

_ALL = slice(None)


def integer(value: object, what: str) -> int:
    if type(value) is not int:
        raise Error(f"expected an integer for {what}, got {value!r}")
    return value


def sizes(shape: object) -> Shape:
    if not isinstance(shape, tuple | list) or not shape:
        raise Error(f"expected a shape, which is a tuple of sizes, got {shape!r}")
    for size in shape:
        if integer(size, "a size") < 1:
            raise Error(f"a size must be at least 1, but the shape is {tuple(shape)}")
    return tuple(shape)


class Tensor:
    """What both generations of the API have: subscripts and `reshape`."""

    __slots__ = ("layout", "offset", "shape", "size", "storage", "strides")

    def __init__(self, storage: Storage, shape: Shape, strides: Shape, offset: int = 0) -> None:
        self.storage, self.shape, self.strides, self.offset = storage, shape, strides, offset
        self.size = prod(shape)
        self.layout = layout_of(shape[storage.on_chip :], strides[storage.on_chip :])
        """Of one partition on chip, and of the whole in HBM."""

    def __repr__(self) -> str:
        return f"a {'x'.join(map(str, self.shape))} {self.dtype} tensor in {self.buffer.value}"

    @property
    def dtype(self) -> DType:
        return self.storage.dtype

    @property
    def buffer(self) -> Memory:
        return self.storage.memory

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __bool__(self) -> NoReturn:
        raise Error("control flow cannot depend on a tensor")

    def __iter__(self) -> NoReturn:
        raise Error("cannot loop over a tensor; loop over a range and take subscripts")

    def __setitem__(self, key: Any, value: Any) -> None:
        raise Error("cannot assign to a tensor; pass it to an instruction as `dst`")

    def __getitem__(self, key: Any) -> Self:
        shape, strides, offset = [], [], self.offset
        on_chip = self.storage.on_chip
        for axis, index in enumerate(self._subscripts(key)):
            extent, stride = self.shape[axis], self.strides[axis]
            if index is _ALL:
                start, count, step = 0, extent, 1
            elif type(index) is slice:
                start, count, step = _sliced(index, axis, extent)
            else:
                if not -extent <= integer(index, "a subscript") < extent:
                    raise Error(f"subscript {index} is outside axis {axis}, of size {extent}")
                start, count, step = index % extent, int(on_chip and axis == 0), 1
            if step != 1 and on_chip and axis == 0:
                raise Error("cannot stride over partitions")
            offset += start * stride
            if count:
                shape.append(count)
                strides.append(stride * step)
        return self._view(shape, strides, offset)

    def reshape(self, shape: Sequence[int]) -> Self:
        shape, kept = sizes(shape), int(self.storage.on_chip)
        if prod(shape) != self.size:
            raise Error(f"cannot reshape {self} to {shape}, which has another number of elements")
        if shape[:kept] != self.shape[:kept]:
            raise Error(f"cannot reshape {self} to {shape}: the partition axis must stay")
        strides = restride(self.layout, shape[kept:])
        if strides is None:
            raise Error(f"cannot reshape {self} to {shape}: its strides are {self.strides}")
        return self._view(shape, self.strides[:kept] + strides, self.offset)

    def _subscripts(self, key: Any) -> tuple[Any, ...]:
        """One for each axis."""
        given = key if type(key) is tuple else (key,)
        before, after = given, ()
        if ... in given:
            before, after = given[: given.index(...)], given[given.index(...) + 1 :]
        missing = len(self.shape) - len(before) - len(after)
        if missing < 0:
            raise Error(f"too many subscripts for {self}")
        return before + (_ALL,) * missing + after

    def _view(self, shape: Sequence[int], strides: Sequence[int], offset: int) -> Self:
        if len(shape) <= self.storage.on_chip:  # A tile keeps two axes, and any other tensor one.
            shape, strides = [*shape, 1], [*strides, 1]
        return type(self)(self.storage, tuple(shape), tuple(strides), offset)


def _sliced(index: slice, axis: int, extent: int) -> tuple[int, int, int]:
    """The start, count and step of a slice, which is never clipped."""
    start = 0 if index.start is None else integer(index.start, "a slice's start")
    stop = extent if index.stop is None else integer(index.stop, "a slice's end")
    step = 1 if index.step is None else integer(index.step, "a slice's step")
    if step < 1:
        raise Error(f"a slice's step must be at least 1, not {step}")
    if not 0 <= start < stop <= extent:
        fault = "is empty in" if 0 <= stop <= start <= extent else "leaves"
        raise Error(f"slice {start}:{stop} {fault} axis {axis}, of size {extent}")
    return start, (stop - start + step - 1) // step, step


class NkiTensor(Tensor):
    """A tensor of the current API, with its view methods."""

    __slots__ = ()

    def is_contiguous(self) -> bool:
        return self.size == 1 or layout_of(self.shape, self.strides).run == self.size

    def get_pattern(self) -> list[list[int]]:
        return [[stride, count] for stride, count in zip(self.strides, self.shape, strict=True)]

    def slice(self, dim: int, start: int, end: int, step: int = 1) -> Self:
        return self[(_ALL,) * self._axis(dim) + (slice(start, end, step),)]

    def select(self, dim: int, index: int) -> Self:
        if integer(index, "a subscript") < 0:
            raise Error(f"cannot select the negative subscript {index}")
        return self[(_ALL,) * self._axis(dim) + (index,)]

    def permute(self, dims: Sequence[int]) -> Self:
        if sorted(dims) != list(range(self.ndim)):
            raise Error(f"{tuple(dims)} is not an order of the axes of {self}")
        if dims[0] != 0:
            self._free_axis(0, "permute")
        shape, strides = [self.shape[dim] for dim in dims], [self.strides[dim] for dim in dims]
        return self._view(shape, strides, self.offset)

    def broadcast(self, dim: int, size: int) -> Self:
        self._unit_axis(dim, "broadcast")
        return self._replace(dim, dim + 1, sizes((size,)), (0,))

    def squeeze_dim(self, dim: int) -> Self:
        self._unit_axis(dim, "squeeze")
        return self._replace(dim, dim + 1, (), ())

    def expand_dim(self, dim: int) -> Self:
        if dim != self.ndim:
            self._free_axis(dim, "put an axis before")
        return self._replace(dim, dim, (1,), (1,))

    def reshape_dim(self, dim: int, shape: Sequence[int]) -> Self:
        extent = self.shape[self._axis(dim)]
        if list(shape).count(-1) == 1 and 0 not in shape:
            shape = [extent // -prod(shape) if size == -1 else size for size in shape]
        if prod(sizes(shape)) != extent:
            raise Error(f"cannot split axis {dim}, of size {extent}, into {tuple(shape)}")
        if len(shape) > 1:
            self._free_axis(dim, "split")
        strides = [stride * self.strides[dim] for stride in dense_strides(tuple(shape))]
        return self._replace(dim, dim + 1, shape, strides)

    def flatten_dims(self, start_dim: int, end_dim: int) -> Self:
        self._free_axis(start_dim, "flatten")
        if self._axis(end_dim) < start_dim:
            raise Error(f"cannot flatten from axis {start_dim} to the earlier axis {end_dim}")
        merged = prod(self.shape[start_dim : end_dim + 1])
        return self.reshape((*self.shape[:start_dim], merged, *self.shape[end_dim + 1 :]))

    def ap(self, pattern: Sequence[Sequence[int]], offset: int | None = None) -> Self:
        storage = self.storage
        if self.offset:
            raise Error(
                "`ap` on a view with an offset is ambiguous; call it on the whole tensor instead"
            )
        if any(len(pair) != 2 for pair in pattern):
            raise Error("an access pattern is a list of [stride, count] pairs")
        strides = [integer(stride, "a stride") for stride, _ in pattern]
        start = 0 if offset is None else integer(offset, "an offset")
        view = self._view(sizes([count for _, count in pattern]), strides, start)
        room, inside = storage.size, True
        if storage.on_chip:
            if strides[0] != storage.row:
                raise Error(
                    f"the first stride must be {storage.row}, the elements in a partition, "
                    f"not {strides[0]}"
                )
            room, (first, start) = storage.row, divmod(start, storage.row)
            inside = 0 <= first <= storage.size // room - view.shape[0]
        if not inside or start + view.layout.low < 0 or start + view.layout.high >= room:
            raise Error(f"the access pattern leaves {self}")
        return view

    def _axis(self, dim: int) -> int:
        if not 0 <= integer(dim, "an axis") < self.ndim:
            raise Error(f"{self} has no axis {dim}")
        return dim

    def _free_axis(self, dim: int, action: str) -> None:
        if self._axis(dim) == 0 and self.storage.on_chip:
            raise Error(f"cannot {action} the partition axis")

    def _unit_axis(self, dim: int, action: str) -> None:
        self._free_axis(dim, action)
        if self.shape[dim] != 1:
            raise Error(f"cannot {action} axis {dim}, whose size is {self.shape[dim]} and not 1")

    def _replace(self, start: int, stop: int, shape: Sequence[int], strides: Sequence[int]) -> Self:
        return self._view(
            (*self.shape[:start], *shape, *self.shape[stop:]),
            (*self.strides[:start], *strides, *self.strides[stop:]),
            self.offset,
        )
