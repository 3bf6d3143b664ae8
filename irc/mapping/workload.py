"""A network as plain records: its tensors, and the layers that read and write them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal, NamedTuple

from irc.errors import Position
from irc.index import Index, Interval, strides_of

REDUCING_AXES = ("C", "FZ", "FY", "FX")
AXES = ("B", "G", "K", "OZ", "OY", "OX", *REDUCING_AXES)

Box = tuple[range, ...]
"""A range along each dimension of a tensor."""


class Precision(NamedTuple):
    """In bits. The defaults are Stream's."""

    activation: int = 8
    weight: int = 8
    partial_sum: int = 16


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    bits: int
    """Of one element."""
    producer: int | None
    """The number of its layer. Inputs and weights have none, and start off the chip."""
    is_result: bool = False


@dataclass(frozen=True)
class Access:
    tensor: int
    shape: tuple[int, ...]
    """That under which the tensor is read, which a reshape may have changed."""
    indices: tuple[Index, ...]
    """Over the names of axes. Any other variable comes from data, and may have any value."""
    role: Literal["I", "W"]
    is_main: bool
    """Whether it passes through the registers. A layer has at most one such for each role."""

    def box(self, spans: Mapping[str, range], stored: tuple[int, ...]) -> Box:
        """What these spans of the axes reach in the tensor, whose own shape is `stored`."""

        def values(axis: str) -> Interval:
            return Interval(spans[axis][0], spans[axis][-1]) if axis in spans else Interval()

        box = []
        for index, size in zip(self.indices, self.shape, strict=True):
            low, high = index.interval(values)
            if not self.is_linear:  # A gather takes the nearest element, even to drop it.
                low, high = min(low, size - 1), max(high, 0)
            box.append(range(int(max(low, 0)), int(min(high, size - 1)) + 1))
        if not all(box):
            return (range(0),) * len(stored)
        return tuple(box if stored == self.shape else _reshaped(box, self.shape, stored))

    @cached_property
    def is_linear(self) -> bool:
        return all(i.is_linear and all(isinstance(v, str) for v in i.terms) for i in self.indices)


@dataclass(frozen=True)
class Layer:
    """One `irc_tensor.compute`, with its padding and its epilogue."""

    name: str
    """No other layer has it."""
    node: str
    operator: str
    position: Position | None
    parallel: Mapping[str, int]
    """An axis for each dimension of its outputs."""
    reducing: Mapping[str, int]
    reads: tuple[Access, ...]
    outputs: tuple[int, ...]
    precision: Precision

    def spans(self, box: Box) -> dict[str, range]:
        """Those of all axes, in the tile that computes `box`."""
        summed = {axis: range(extent) for axis, extent in self.reducing.items()}
        return dict(zip(self.parallel, box, strict=True)) | summed


@dataclass(frozen=True)
class Workload:
    tensors: Sequence[Tensor]
    layers: Sequence[Layer]
    """Each follows those that it reads."""
    absorbed: frozenset[str] = frozenset()
    """The names and operators of the nodes that have become parts of other layers."""

    def boxes_read(self, layer: Layer, box: Box) -> Iterator[tuple[Access, Box]]:
        """The receptive field of the tile that computes `box`."""
        spans = layer.spans(box)
        for access in layer.reads:
            if all(found := access.box(spans, self.tensors[access.tensor].shape)):
                yield access, found

    def bits(self, tensor: int, box: Box) -> int:
        return volume(box) * self.tensors[tensor].bits


def volume(box: Box) -> int:
    return prod(map(len, box))


def _reshaped(box: Sequence[range], shape: Sequence[int], stored: Sequence[int]) -> Iterator[range]:
    """A box of `stored` that holds `box`. Each run of dimensions that is regrouped stands alone."""
    strides, stored_strides = strides_of(shape), strides_of(stored)
    borders = {*strides, prod(shape)} & {*stored_strides, prod(shape)}
    for size, stride in zip(stored, stored_strides, strict=True):
        inner = max(border for border in borders if border <= stride)
        outer = min(border for border in borders if border >= stride * size)
        run = [
            (span, step) for span, step in zip(box, strides, strict=True) if inner <= step < outer
        ]
        first, last = (sum(span[end] * step for span, step in run) // stride for end in (0, -1))
        yield range(first % size, last % size + 1) if first // size == last // size else range(size)
