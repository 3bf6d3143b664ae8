"""Rewriting a 3x3 convolution into Winograd's form, which multiplies less.

Four ordinary stages take its place, each with its channels last, after a copy
`NAME.pack` if the image does not have them so:

    NAME.input    transforms each overlapping tile of the image, in straight-line code
    NAME          for each point of a tile, a matmul of the tiles with the transformed filters
    NAME.output   transforms each tile of products into a tile of sums
    NAME.finish   adds the initial value, applies the epilogue, and crops the last tiles
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np
from xdsl.dialects.builtin import DYNAMIC_INDEX, StringAttr, UnitAttr, f32, f64
from xdsl.ir import SSAValue

from irc.analysis.bounds import is_safe
from irc.analysis.contractions import Convolution, convolution_of
from irc.analysis.loops import is_at_most
from irc.dialects.building import Builder, error_at, replace
from irc.dialects.elements import scalar_attribute, scalar_constant, tensor_constant
from irc.dialects.functions import is_strict
from irc.dialects.layout import InterleaveOp, Layout
from irc.dialects.names import fresh_name
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import Size, sizes_of
from irc.dialects.tensor import ComputeOp, ReadOp, ReduceOp, YieldOp
from irc.index import Index
from irc.transforms.constants import elements_read
from irc.transforms.cook_toom import TAPS, TILE_SIZES, Combine, CookToom
from irc.transforms.editing import body_of, erase_unused, fresh_stage

Transform = Callable[[Sequence[SSAValue], Combine[SSAValue]], list[SSAValue]]


def obstacle_to_winograd(compute: ComputeOp) -> str | None:
    if is_strict(compute):
        return "the numerics are strict"
    if (found := convolution_of(compute)) is None or len(found.windows) != 2:
        return "it is no 2-D convolution with constant filters, a stride of 1 and one group"
    reduction, image = found.contraction.reduction, found.contraction.operand
    if any(reduction.extents[window.tap.index] != TAPS for window in found.windows):
        return f"its filters are not {TAPS}x{TAPS}"
    if image.result.type not in (f32, f64):
        return "it does not sum in f32 or f64"
    tiled = (found.filter, *(window.output for window in found.windows))
    if any(compute.extents[axis.index] in (0, DYNAMIC_INDEX) for axis in tiled):
        return "its height, width or filters are empty, or known only at run time"
    if not all(map(is_safe, (image, found.contraction.weights))) or not _pads_with_zero(image):
        return "it may read outside its image, or is padded with something other than zero"
    return None


def winograd(compute: ComputeOp, size: int) -> None:
    """Computes `size` by `size` outputs at a time."""
    refusal = f"cannot use Winograd's algorithm for '{compute.stage.data}'"
    if size not in TILE_SIZES:
        raise error_at(compute, f"{refusal}: expected a tile size among {TILE_SIZES}, got {size}")
    if obstacle := obstacle_to_winograd(compute):
        raise error_at(compute, f"{refusal}: {obstacle}")
    convolution = convolution_of(compute)
    assert convolution is not None
    _Rewrite(compute, convolution, CookToom(size)).run()


def tile_axes(compute: ComputeOp, convolution: Convolution, size: int) -> dict[str, Size]:
    """The axes along which the tiles lie, under the names of those that they stand for."""
    batch = (axis.index for axis in convolution.batch.values())
    tiled = (window.output.index for window in convolution.windows)
    return {compute.names[at]: compute.shape[at] for at in batch} | {
        compute.names[at]: -(-compute.extents[at] // size) for at in tiled
    }


def point_axis(compute: ComputeOp, convolution: Convolution) -> str:
    """The name of the axis that runs over the points of a transformed tile."""
    return fresh_name("p", {*compute.names, *convolution.contraction.reduction.names})


class _Rewrite:
    def __init__(self, compute: ComputeOp, convolution: Convolution, method: CookToom) -> None:
        self.compute, self.convolution, self.method = compute, convolution, method
        self.reduction, self.name = convolution.contraction.reduction, compute.stage.data
        self.element = self.reduction.results[0].type
        self.builder, self.zero = Builder.before(compute), scalar_attribute(0, self.element)
        self.tiles = tile_axes(compute, convolution, method.outputs)
        self.point = point_axis(compute, convolution)
        channel, filter = convolution.channel.index, convolution.filter.index
        self.channels = {self.reduction.names[channel]: self.reduction.extents[channel]}
        self.filters = {compute.names[filter]: compute.extents[filter]}

    def run(self) -> None:
        compute, found = self.compute, self.convolution
        sources = [found.contraction.operand.tensor, found.contraction.weights.tensor]
        sums = self._output(self._products(self._input(*self._image()), self._filters()))
        point = [*found.batch.values(), *(w.output for w in found.windows), found.filter]
        builder = Builder.before(self.reduction)
        terms = [self.reduction.initial[0], builder.value(ReadOp(sums, point))]
        replace(self.reduction, [builder.value(scalar_op("arith.addf", terms))])
        compute.stage = StringAttr(fresh_stage(f"{self.name}.finish", compute))
        compute.packed = UnitAttr()
        for source in sources:
            erase_unused(source)

    def _image(self) -> tuple[SSAValue, list[int]]:
        """The image with its channels last, and the subscripts at which the first tile starts.

        If it must be transposed, the copy is padded to whole tiles. Otherwise each read is guarded.
        """
        found, method = self.convolution, self.method
        read = found.contraction.operand
        image, starts = read.tensor, [index.constant for index in read.indices]
        if (padding := _padding_of(image)) is not None:
            image = padding.tensor
            starts = [n + index.constant for n, index in zip(starts, padding.indices, strict=True)]
        order = (*found.batch, *(window.dim for window in found.windows), found.channel_dim)
        if list(order) == sorted(order):
            return image, starts
        axes = dict(self.tiles)
        for name in list(axes)[-2:]:
            axes[name] = cast(int, axes[name]) * method.outputs + TAPS - 1
        name = fresh_stage(f"{self.name}.pack", self.compute)
        copy, body = self._stage(name, axes | self.channels, 1)
        point = Layout((), order).plain_indices([*map(Index.of, copy.axes)])
        shifted = (index + start for index, start in zip(point, starts, strict=True))
        body.insert(YieldOp([body.value(ReadOp(image, shifted, self.zero))]))
        return copy.results[0], [0] * len(order)

    def _stage(self, name: str, axes: dict[str, Size], results: int) -> tuple[ComputeOp, Builder]:
        stage = self.builder.insert(ComputeOp(name, axes, [self.element] * results))
        stage.packed = UnitAttr()
        return stage, self.builder.inside(stage)

    def _input(self, image: SSAValue, starts: Sequence[int]) -> SSAValue:
        method, name = self.method, fresh_stage(f"{self.name}.input", self.compute)
        axes = self.tiles | {self.point: 1} | self.channels
        stage, body = self._stage(name, axes, method.inputs**2)
        *batch, row, column, _, channel = map(Index.of, stage.axes)

        def read(down: int, across: int) -> SSAValue:
            corner = [row * method.outputs + down, column * method.outputs + across]
            point = [index + starts[at] for at, index in enumerate([*batch, *corner, channel])]
            return body.value(ReadOp(image, point, self.zero))

        body.insert(YieldOp(self._both_ways(method.transform_inputs, read, body)))
        factors = [*[1] * len(self.tiles), method.inputs**2, 1]
        return self.builder.value(InterleaveOp(stage.results, factors))

    def _filters(self) -> SSAValue:
        """Transformed in double precision, so that each is rounded once."""
        found, matrix = self.convolution, self.method.filter_matrix()
        axes = [*(window.tap for window in found.windows), found.channel, found.filter]
        taps = elements_read(found.contraction.weights, axes)
        shape = (*self.channels.values(), *self.filters.values())
        taps = np.broadcast_to(taps, (TAPS, TAPS, *shape)).astype(np.float64, order="C")
        with np.errstate(all="ignore"):
            points = np.kron(matrix, matrix) @ taps.reshape(TAPS**2, -1)
            constant = tensor_constant(points.reshape(len(points), *shape), self.element)
        return self.builder.value(constant, "filters")

    def _products(self, tiles: SSAValue, filters: SSAValue) -> SSAValue:
        axes = self.tiles | {self.point: self.method.inputs**2} | self.filters
        stage, body = self._stage(self.name, axes, 1)
        zero = body.value(scalar_constant(0, self.element))
        total = body.insert(ReduceOp(self.channels, [zero], ["addf"]))
        *tile, point, filter = stage.axes
        term = body.inside(total)
        factors = [
            term.value(ReadOp(tiles, [*tile, point, *total.axes])),
            term.value(ReadOp(filters, [point, *total.axes, filter])),
        ]
        term.insert(YieldOp([term.value(scalar_op("arith.mulf", factors))]))
        body.insert(YieldOp(total.results))
        return stage.results[0]

    def _output(self, products: SSAValue) -> SSAValue:
        method, name = self.method, fresh_stage(f"{self.name}.output", self.compute)
        stage, body = self._stage(name, self.tiles | self.filters, method.outputs**2)
        *tile, filter = stage.axes

        def read(down: int, across: int) -> SSAValue:
            return body.value(ReadOp(products, [*tile, down * method.inputs + across, filter]))

        body.insert(YieldOp(self._both_ways(method.transform_products, read, body)))
        factors = [*[1] * (len(tile) - 2), method.outputs, method.outputs, 1]
        return self.builder.value(InterleaveOp(stage.results, factors))

    def _both_ways(
        self, transform: Transform, read: Callable[[int, int], SSAValue], body: Builder
    ) -> list[SSAValue]:
        """Transforms each column of a tile, and then each row."""
        combine, span = partial(self._combine, body, {}), range(self.method.inputs)
        columns = [transform([read(down, across) for down in span], combine) for across in span]
        return [value for row in zip(*columns, strict=True) for value in transform(row, combine)]

    def _combine(
        self, body: Builder, numbers: dict[float, SSAValue], terms: Sequence[tuple[float, SSAValue]]
    ) -> SSAValue:
        """Starts from a term that needs no product, so that each other is one multiply-add."""

        def scaled(weight: float, value: SSAValue) -> SSAValue:
            if weight == 1:
                return value
            if weight not in numbers:
                numbers[weight] = body.value(scalar_constant(weight, self.element))
            return body.value(scalar_op("arith.mulf", [value, numbers[weight]]))

        first, *rest = sorted(terms, key=lambda term: term[0] != 1)
        total = scaled(*first)
        for weight, value in rest:
            name, term = ("subf", value) if weight == -1 else ("addf", scaled(weight, value))
            total = body.value(scalar_op(f"arith.{name}", [total, term]))
        return total


def _pads_with_zero(read: ReadOp) -> bool:
    return read.fallback is None or read.fallback.value.data == 0


def _padding_of(image: SSAValue) -> ReadOp | None:
    """The read by which `image` puts zeros around all of another tensor."""
    pad = image.owner
    if not isinstance(pad, ComputeOp) or len(ops := body_of(pad)) != 1:
        return None
    (read,) = ops
    if not isinstance(read, ReadOp) or read.fallback is None or not _pads_with_zero(read):
        return None
    if pad.yielded != (read.result,) or len(read.indices) != len(pad.axes):
        return None
    dims = zip(read.indices, pad.axes, pad.sizes, sizes_of(read.tensor), strict=True)
    for index, axis, outer, inner in dims:
        covers = index.constant <= 0 and is_at_most(inner, outer + index.constant)
        if index.terms != {axis: 1} or not covers:
            return None
    return read
