"""Convolutions, and their transposes as convolutions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import NamedTuple

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute

from irc.frontends.onnx.emitter import Emitter, Rule, resized
from irc.frontends.onnx.operators.products import less_zero_point
from irc.frontends.onnx.operators.windows import (
    AutoPad,
    Sizes,
    Slide,
    halves,
    per_axis,
    slides_of,
    spatial_rank,
    stated_pads,
    tap_axes,
    window_axes,
    with_margins,
)
from irc.frontends.onnx.values import Scalar, Tensor
from irc.index import Index, linearize
from irc.wording import counted


def _convolve(
    node: Emitter,
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    groups: int,
    slides: Sequence[Slide],
    wide: Attribute | None = None,
) -> Tensor:
    """`x` is already padded. Groups get an axis of their own, so every subscript is linear."""
    batch, (filters, depth), type = x.shape[0], w.shape[:2], wide or x.element
    if groups == 1:
        outer, inner, reading = {"k": filters}, {"c": depth}, "c"
    elif depth == 1:
        multiplier = {"m": filters // groups} if filters != groups else {}
        outer, inner, reading = {"c": groups, **multiplier}, {}, "c"
    else:
        outer, inner, reading = {"g": groups, "k": filters // groups}, {"c": depth}, "gc"
        x = node.reshape(x, resized(x.shape, 1, groups, depth))
    w = node.reshape(w, [*outer.values(), *inner.values(), *w.shape[2:]])
    windows, taps = window_axes(slides), tap_axes(slides)
    axes, summed = {"n": batch, **outer, **windows}, inner | taps

    def element(*indices: Index) -> Scalar:
        def term(*along: Index) -> Scalar:
            at = dict(zip([*axes, *summed], [*indices, *along], strict=True))
            pixel = map(Slide.at, slides, (at[a] for a in windows), (at[a] for a in taps))
            image = x[at["n"], *(at[name] for name in reading), *pixel]
            return image.astype(type) * w[[at[name] for name in (*outer, *summed)]].astype(type)

        channel = linearize(indices[1 : 1 + len(outer)], outer.values())
        return node.reduce(summed, "add", bias[channel] if bias else type, term)

    return node.reshape(node.compute(axes, element), [batch, filters, *windows.values()])


def _check_filters(node: Emitter, x: Tensor, w: Tensor, kernel_shape: Sizes, group: int) -> None:
    shapes = f"filters of shape {list(w.shape)} do not fit an input of shape {list(x.shape)}"
    node.require(w.rank == spatial_rank(node, x) + 2, shapes)
    node.require(group > 0 and w.shape[0] % group == 0, f"{shapes} in {counted(group, 'group')}")
    agrees = kernel_shape is None or tuple(kernel_shape) == w.shape[2:]
    node.require(agrees, f"kernel_shape differs from the filters' {list(w.shape[2:])}")


def _check_channels(node: Emitter, x: Tensor, bias: Tensor | None, ins: int, outs: int) -> None:
    node.require(x.shape[1] == ins, f"its filters take {counted(ins, 'channel')}, got {x.shape[1]}")
    if bias:
        node.require(
            bias.shape == (outs,),
            f"expected {counted(outs, 'bias', 'biases')}, got {list(bias.shape)}",
        )


class _Operands(NamedTuple):
    x: Tensor
    w: Tensor
    bias: Tensor | None = None
    wide: Attribute | None = None


def _as_given(_node: Emitter, x: Tensor, w: Tensor, bias: Tensor | None = None) -> _Operands:
    return _Operands(x, w, bias)


def _less_zero_points(
    node: Emitter, x: Tensor, w: Tensor, x_zero: Tensor | None = None, w_zero: Tensor | None = None
) -> _Operands:
    x, w = less_zero_point(node, x, x_zero, None), less_zero_point(node, w, w_zero, 0)
    return _Operands(x, w, wide=i32)


def _conv(
    operands_of: Callable[..., _Operands],
    node: Emitter,
    x: Tensor,
    w: Tensor,
    *others: Tensor | None,
    auto_pad: AutoPad = "NOTSET",
    dilations: Sizes = None,
    group: int = 1,
    kernel_shape: Sizes = None,
    pads: Sizes = None,
    strides: Sizes = None,
) -> Tensor:
    _check_filters(node, x, w, kernel_shape, group)
    x, w, bias, wide = operands_of(node, x, w, *others)
    _check_channels(node, x, bias, w.shape[1] * group, w.shape[0])
    slides = slides_of(node, x, w.shape[2:], strides, dilations, pads, auto_pad)
    return _convolve(node, with_margins(node, x, slides, 0), w, bias, group, slides, wide)


@dataclass(frozen=True)
class _Scatter:
    """One axis of a transposed convolution, whose results are `start` to `start + count`.

    If the stride divides the filter, each of `stride` neighbouring results is a phase with taps of
    its own, and no product is wasted. Otherwise zeros are spread between the inputs.
    """

    taps: int
    stride: int
    dilation: int
    start: int
    count: int

    @property
    def phases(self) -> int:
        return self.stride if self.dilation == 1 and self.taps % self.stride == 0 else 1

    @property
    def spread(self) -> int:
        return self.stride // self.phases

    @property
    def slide(self) -> Slide:
        first, last = self.start // self.phases, (self.start + self.count - 1) // self.phases
        taps = self.taps // self.phases
        before = (taps - 1) * self.dilation - first
        return Slide(last - first + 1, taps, 1, self.dilation, before)

    def tap(self, phase: Index, tap: Index) -> Index:
        return phase + (self.slide.taps - 1 - tap) * self.phases


def _conv_transpose(
    node: Emitter,
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Sizes = None,
    group: int = 1,
    kernel_shape: Sizes = None,
    output_padding: Sizes = None,
    output_shape: Sizes = None,
    pads: Sizes = None,
    strides: Sizes = None,
) -> Tensor:
    _check_filters(node, x, w, kernel_shape, group)
    _check_channels(node, x, bias, w.shape[0], filters := w.shape[1] * group)
    rank, scatters = x.rank - 2, []
    if output_shape and len(output_shape) == x.rank:
        output_shape = output_shape[2:]
    for size, taps, stride, dilation, extra, (before, after), wanted in zip(
        x.shape[2:],
        per_axis(node, "kernel_shape", w.shape[2:], rank, 1),
        per_axis(node, "strides", strides, rank, 1),
        per_axis(node, "dilations", dilations, rank, 1),
        per_axis(node, "output_padding", output_padding, rank, 0),
        stated_pads(node, pads, rank, auto_pad),
        per_axis(node, "output_shape", output_shape, rank, 1),
        strict=True,
    ):
        full = (size - 1) * stride + (taps - 1) * dilation + 1 + extra
        count = full - before - after
        if output_shape or auto_pad.startswith("SAME"):
            count = wanted if output_shape else size * stride
            before, _ = halves(max(full - count, 0), auto_pad)
        node.require(count > 0, "its pads leave no output")
        scatters.append(_Scatter(taps, stride, dilation, before, count))
    slides = [scatter.slide for scatter in scatters]
    spread, flipped = _spread(node, x, scatters), _flipped(node, w, group, scatters)
    if all(scatter.phases == 1 for scatter in scatters):
        return _convolve(node, spread, flipped, bias, group, slides)
    phased = _convolve(node, spread, flipped, None, group, slides)
    phased = node.reshape(phased, resized(phased.shape, 1, filters, *(s.phases for s in scatters)))

    def element(n: Index, k: Index, *pixel: Index) -> Scalar:
        shifted = [(i + s.start % s.phases, s.phases) for i, s in zip(pixel, scatters, strict=True)]
        value = phased[
            n, k, *(i % size for i, size in shifted), *(i // size for i, size in shifted)
        ]
        return value + bias[k] if bias else value

    return node.compute([x.shape[0], filters, *(s.count for s in scatters)], element, "weave")


def _spread(node: Emitter, x: Tensor, scatters: Sequence[_Scatter]) -> Tensor:
    def element(n: Index, c: Index, *pixel: Index) -> Scalar:
        shifted = [(i - s.slide.before, s.spread) for i, s in zip(pixel, scatters, strict=True)]
        value = x.read([n, c, *(i // step for i, step in shifted)], 0)
        gaps = [-(i % step) for i, step in shifted if step > 1]
        return node.cursor.test(*gaps).choose(value, 0) if gaps else value

    return node.compute([*x.shape[:2], *(s.slide.span for s in scatters)], element, "pad")


def _flipped(node: Emitter, w: Tensor, groups: int, scatters: Sequence[_Scatter]) -> Tensor:
    """The filters of the plain convolution, which has one for each phase of each channel."""
    rank, depth = len(scatters), w.shape[0] // groups
    outer = [groups, w.shape[1], *(s.phases for s in scatters)]
    inner = [depth, *(s.slide.taps for s in scatters)]

    def element(g: Index, k: Index, *rest: Index) -> Scalar:
        phases, (c, *taps) = rest[:rank], rest[rank:]
        return w[g * depth + c, k, *map(_Scatter.tap, scatters, phases, taps)]

    return node.reshape(node.compute([*outer, *inner], element, "flip"), [prod(outer), *inner])


RULES: dict[str, Rule] = {
    "Conv": partial(_conv, _as_given),
    "ConvInteger": partial(_conv, _less_zero_points),
    "ConvTranspose": _conv_transpose,
}
