"""The older API, `neuronxcc.nki`, as a layer over the current instructions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from irc.backends.nki.simulator import dma, enums, lanes, language, matmuls
from irc.backends.nki.simulator.core import Core
from irc.backends.nki.simulator.dtypes import FLOAT32, DType, dtype_of
from irc.backends.nki.simulator.grids import Grid, arange, positions
from irc.backends.nki.simulator.layouts import Shape
from irc.backends.nki.simulator.operators import OPERATORS
from irc.backends.nki.simulator.results import Result, hooks
from irc.backends.nki.simulator.storage import PSUM, SBUF
from irc.backends.nki.simulator.symbols import concrete, on_constants, traced_range, value_of
from irc.backends.nki.simulator.tensors import Tensor, integer, sizes
from irc.errors import Error

_UNKNOWN = enums.engine.unknown


class LegacyTensor(Tensor):
    """Each run has a subclass of its own, which knows that run's API."""

    __slots__ = ()
    api: ClassVar[Legacy]

    def __getitem__(self, key: Any) -> Self:
        subscripts = tuple(map(concrete, key if type(key) is tuple else (key,)))
        if any(type(index) is Grid for index in subscripts):
            grid = positions(self, subscripts)
            return self._view(grid.shape, grid.steps, grid.first)
        return super().__getitem__(subscripts)

    def __setitem__(self, key: Any, value: Any) -> None:
        dst = self[key]
        if not isinstance(value, LegacyTensor) or _place(value) != _place(dst):  # Not after `+=`.
            self.api.assign(dst, value)

    def __iadd__(self, value: Any) -> Self:
        self.api.add(self, value)
        return self

    def broadcast_to(self, shape: Sequence[int]) -> Tensor:
        """Along free axes it is a view. Across partitions it is a new tile."""
        shape = sizes(shape)
        fits = all(old in (1, new) for old, new in zip(self.shape, shape, strict=False))
        if not self.storage.on_chip or len(shape) != self.ndim or not fits:
            raise Error(f"cannot broadcast {self} to {shape}: expected a tile with as many axes")
        strides = [s * (n > 1) for n, s in zip(self.shape[1:], self.strides[1:], strict=True)]
        row = self._view((self.shape[0], *shape[1:]), (self.strides[0], *strides), self.offset)
        return row if row.shape == shape else self.api.spread(row, shape)


def _place(view: Tensor) -> tuple[object, ...]:
    return view.storage, view.shape, view.strides, view.offset


@dataclass(frozen=True)
class _ParDim:
    size: int


@dataclass(frozen=True)
class _Blocks:
    """A tensor with axes before its partition axis, which is a separate tile for each of them."""

    tiles: Sequence[LegacyTensor]
    counts: Shape

    @property
    def shape(self) -> Shape:
        return self.counts + self.tiles[0].shape

    @property
    def dtype(self) -> DType:
        return self.tiles[0].dtype

    def __getitem__(self, key: Any) -> _Blocks | LegacyTensor:
        first, *rest = key if type(key) is tuple else (key,)
        index, (count, *counts) = value_of(first), self.counts
        if not 0 <= integer(index, "a subscript before the partition axis") < count:
            raise Error(f"subscript {index} is outside a block axis of size {count}")
        tiles = self.tiles[index * prod(counts) : (index + 1) * prod(counts)]
        inner = _Blocks(tiles, tuple(counts)) if counts else tiles[0]
        return inner[tuple(rest)] if rest else inner

    def __setitem__(self, key: Any, value: Any) -> None:
        self[key][...] = value


class Legacy:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._tensor: type[LegacyTensor] = type(
            "tensor", (LegacyTensor,), {"__slots__": (), "api": self}
        )

    def builtins(self) -> dict[str, object]:
        return {
            "range": traced_range,
            "min": on_constants(min),
            "max": on_constants(max),
            **hooks(self._tile, (Tensor, _Blocks)),
        }

    def modules(self) -> ModuleType:
        def members(names: str) -> dict[str, object]:
            return {name: getattr(self, name) for name in names.split()}

        nl = language.module(
            "neuronxcc.nki.language",
            **language.language_constants(self._core.machine),
            **members("ndarray zeros load store"),
            par_dim=_ParDim,
            arange=arange,
            affine_range=traced_range,
            sequential_range=traced_range,
        )
        isa = language.module(
            "neuronxcc.nki.isa",
            **language.ISA_CONSTANTS,
            **members("dma_copy nc_matmul nc_transpose tensor_copy tensor_tensor tensor_scalar"),
            **members("scalar_tensor_tensor tensor_reduce activation reciprocal memset"),
        )
        compiler = language.module(
            "neuronxcc.nki.compiler", skip_middle_end_transformations=lambda kernel: kernel
        )
        jit = partial(language.jit, self._tensor)
        nki = language.module("neuronxcc.nki", jit=jit, language=nl, isa=isa, compiler=compiler)
        return language.module("neuronxcc", nki=nki)

    def assign(self, dst: Tensor, value: Any) -> None:
        if isinstance(value, int | float):
            lanes.memset(self._core, dst, value)
        elif (
            isinstance(value, Result)
            and value.memory in (None, dst.buffer)
            and (value.dtype is dst.dtype or (value.dtype is FLOAT32 and value.memory is not PSUM))
        ):
            value.write(dst)
        else:
            lanes.tensor_copy(self._core, dst, self._tile(value))

    def add(self, dst: Tensor, value: Any) -> None:
        if isinstance(value, Result) and value.is_product and dst.buffer is PSUM:
            if not dst.storage.summed.holds(dst):
                raise Error("a matmul adds only to PSUM that nl.zeros made or a matmul wrote")
            value.write(dst, accumulate=True)
        else:
            lanes.tensor_tensor(self._core, dst, dst, self._tile(value), OPERATORS["add"])

    def spread(self, row: Tensor, shape: Shape) -> Tensor:
        """One partition in many. The documents do not say how, so here a DMA does it."""
        tile = self._core.allocate(self._tensor, shape, row.dtype, SBUF)
        dma.dma_copy(
            self._core, tile, self._tensor(row.storage, shape, (0, *row.strides[1:]), row.offset)
        )
        return tile

    def ndarray(self, shape: Any, dtype: Any, *, buffer: Any = None, name: str = "") -> Any:
        memory = SBUF if buffer is None else language.memory(buffer)
        marks = [axis for axis, size in enumerate(shape) if isinstance(size, _ParDim)]
        shape = sizes([size.size if isinstance(size, _ParDim) else size for size in shape])
        first = marks[0] if marks and memory in (SBUF, PSUM) else 0
        tiles = [
            self._core.allocate(self._tensor, shape[first:], _dtype(dtype), memory)
            for _ in range(prod(shape[:first]))
        ]
        return _Blocks(tiles, shape[:first]) if first else tiles[0]

    def zeros(self, shape: Any, dtype: Any, *, buffer: Any = None, name: str = "") -> Any:
        """In PSUM this costs nothing: it tells the compiler that the first matmul overwrites."""
        made = self.ndarray(shape, dtype, buffer=buffer)
        for tile in made.tiles if isinstance(made, _Blocks) else [made]:
            if buffer is PSUM:
                tile.storage.defined.add(tile)
                tile.storage.summed.add(tile)
            else:
                lanes.memset(self._core, tile, 0)
        return made

    def load(self, src: Tensor, *, dtype: Any = None) -> Result:
        shape = src.shape if src.ndim > 1 else (*src.shape, 1)
        write = partial(dma.dma_copy, self._core, src=src)
        return Result(shape, _dtype(dtype or src.dtype), SBUF, write)

    def store(self, dst: Tensor, value: Tensor) -> None:
        self.dma_copy(dst=dst, src=value)

    def dma_copy(
        self,
        *,
        dst: Tensor,
        src: Tensor,
        oob_mode: object = enums.oob_mode.error,
        dge_mode: object = enums.dge_mode.unknown,
    ) -> None:
        dma.dma_copy(self._core, dst, src, oob_mode=oob_mode, dge_mode=dge_mode)

    def nc_matmul(self, stationary: Any, moving: Any, **modes: Any) -> Result:
        self._core.tile("stationary", stationary)
        self._core.tile("moving", moving)
        if "accumulate" in modes:
            raise Error("the legacy nc_matmul has no `accumulate`; add its result with `+=`")
        modes.update(stationary=stationary, moving=moving, accumulate=False)
        write = partial(matmuls.nc_matmul, self._core, **modes)
        shape = stationary.layout.size, *moving.shape[1:]
        return Result(shape, FLOAT32, PSUM, write, is_product=True)

    def nc_transpose(self, data: Any, *, dtype: Any = None, engine: object = _UNKNOWN) -> Result:
        self._core.tile("data", data)
        shape = data.layout.size, data.shape[0]
        small = max(shape) <= self._core.machine.max_vector_transpose
        on_vector = engine is enums.engine.vector or (engine is _UNKNOWN and small)
        write = partial(matmuls.nc_transpose, self._core, data=data, engine=engine)
        result = Result(shape, data.dtype, SBUF if on_vector else PSUM, write)
        if _dtype(dtype or data.dtype) is not data.dtype:
            return self.tensor_copy(self._tile(result), dtype=dtype)
        return result

    def tensor_copy(self, src: Any, *, dtype: Any = None, engine: object = _UNKNOWN) -> Result:
        self._core.tile("src", src)
        return self._like(src, dtype, lanes.tensor_copy, src, engine)

    def tensor_tensor(
        self, data1: Any, data2: Any, op: Any, *, dtype: Any = None, engine: object = _UNKNOWN
    ) -> Result:
        self._core.tile("data1", data1)
        self._core.tile("data2", data2)
        dtype = dtype or _promoted(data1, data2)
        return self._like(data1, dtype, lanes.tensor_tensor, data1, data2, _operator(op), engine)

    def tensor_scalar(
        self,
        data: Any,
        op0: Any,
        operand0: Any,
        reverse0: bool = False,
        op1: Any = None,
        operand1: Any = None,
        reverse1: bool = False,
        *,
        dtype: Any = None,
        engine: object = _UNKNOWN,
    ) -> Result:
        self._core.tile("data", data)
        first = _operator(op0), operand0, reverse0
        second = _operator(op1), operand1, reverse1
        return self._like(data, dtype, lanes.tensor_scalar, data, *first, *second, engine)

    def scalar_tensor_tensor(
        self,
        *,
        data: Any,
        op0: Any,
        operand0: Any,
        op1: Any,
        operand1: Any,
        reverse0: bool = False,
        reverse1: bool = False,
        dtype: Any = None,
    ) -> Result:
        self._core.tile("data", data)
        self._core.tile("operand1", operand1)
        steps = _operator(op0), operand0, _operator(op1), operand1, reverse0, reverse1
        dtype = dtype or _promoted(data, operand1)
        return self._like(data, dtype, lanes.scalar_tensor_tensor, data, *steps)

    def tensor_reduce(
        self,
        op: Any,
        data: Any,
        axis: Any,
        *,
        dtype: Any = None,
        negate: bool = False,
        keepdims: bool = False,
    ) -> Result:
        self._core.tile("data", data)
        if lanes.first_reduced(data, axis) != 1:
            raise Error("the legacy API numbers axes ambiguously, so reduce all the free axes")
        shape = (data.shape[0], *[1] * (data.ndim - 1 if keepdims else 1))
        arguments = _operator(op), data, axis, negate
        return self._lanes(shape, dtype or data.dtype, lanes.tensor_reduce, *arguments)

    def activation(
        self,
        op: Any,
        data: Any,
        *,
        bias: Any = None,
        scale: Any = 1.0,
        reduce_op: Any = None,
        reduce_res: Any = None,
        reduce_cmd: object = enums.reduce_cmd.idle,
        dtype: Any = None,
    ) -> Result:
        self._core.tile("data", data)
        if bias is not None:
            self._core.tile("bias", bias)
        arguments = _operator(op), data, bias, scale
        summing = _operator(reduce_op), reduce_res, reduce_cmd
        return self._like(data, dtype, lanes.activation, *arguments, *summing)

    def reciprocal(self, data: Any, *, dtype: Any = None) -> Result:
        self._core.tile("data", data)
        return self._like(data, dtype, lanes.reciprocal, data)

    def memset(self, shape: Any, value: float, dtype: Any, *, engine: object = _UNKNOWN) -> Result:
        return self._lanes(sizes(shape), dtype, lanes.memset, value, engine)

    def _like(self, data: Tensor, dtype: Any, run: Callable[..., None], *arguments: Any) -> Result:
        return self._lanes(data.shape, dtype or data.dtype, run, *arguments)

    def _lanes(self, shape: Shape, dtype: Any, run: Callable[..., None], *arguments: Any) -> Result:
        return Result(shape, _dtype(dtype), None, lambda dst: run(self._core, dst, *arguments))

    def _tile(self, value: Any) -> Any:
        """Gives a result a tile of its own."""
        if not isinstance(value, Result):
            return value
        tile = self._core.allocate(self._tensor, value.shape, value.dtype, value.memory or SBUF)
        value.write(tile)
        return tile


def _dtype(dtype: Any) -> DType:
    return dtype if isinstance(dtype, DType) else dtype_of(np.dtype(dtype))


def _promoted(left: Tensor, right: Tensor) -> DType:
    if left.dtype is not right.dtype and FLOAT32 not in (left.dtype, right.dtype):
        raise Error(f"nki-sim needs a `dtype` for the result of {left.dtype} and {right.dtype}")
    return left.dtype if left.dtype is right.dtype else FLOAT32


def _operator(op: Any) -> Any:
    """NumPy's functions stand for the operators of the same names."""
    return OPERATORS.get(op.__name__, op) if isinstance(op, np.ufunc) else op
