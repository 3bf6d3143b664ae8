"""Pooling."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import Literal

import numpy as np
from xdsl.dialects.builtin import i64

from irc.dialects.elements import Array
from irc.frontends.builder.dtypes import limits_of
from irc.frontends.onnx.emitter import Emitter, Rule
from irc.frontends.onnx.operators.reductions import mean, reduced, widened
from irc.frontends.onnx.operators.windows import (
    AutoPad,
    Sizes,
    Slide,
    slides_of,
    spatial_rank,
    tap_axes,
    window_axes,
    with_margins,
)
from irc.frontends.onnx.values import Scalar, Tensor
from irc.index import Index, linearize


def _pool(
    node: Emitter, x: Tensor, slides: Sequence[Slide], operation: str, filler: float
) -> Tensor:
    image = with_margins(node, x, slides, filler)

    def element(n: Index, c: Index, *windows: Index) -> Scalar:
        def term(*taps: Index) -> Scalar:
            return image[n, c, *map(Slide.at, slides, windows, taps)]

        return node.reduce(tap_axes(slides), operation, x.element, term)

    return node.compute({"n": x.shape[0], "c": x.shape[1], **window_axes(slides)}, element)


def _max_pool(
    node: Emitter,
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    dilations: Sizes = None,
    pads: Sizes = None,
    storage_order: Literal[0, 1] = 0,
    strides: Sizes = None,
) -> list[Tensor]:
    slides = slides_of(node, x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    largest = _pool(node, x, slides, "maximum", limits_of(x.element)[0])
    if not node.wants(1):
        return [largest]
    order, sizes = (-1 if storage_order else 1), x.shape[2:]

    def position(n: Index, c: Index, *windows: Index) -> Scalar:
        """The first in the window that holds its largest value."""
        wanted = largest[n, c, *windows]

        def step(found: Scalar, *taps: Index) -> list[Scalar]:
            pixel = [s.at(i, t) - s.before for s, i, t in zip(slides, windows, taps, strict=True)]
            ends = (size - 1 - index for index, size in zip(pixel, sizes, strict=True))
            value = x.read([n, c, *pixel], 0)
            matches = value.apply("equal", wanted) | value.apply("not_equal", value)
            flat = (n * x.shape[1] + c) * prod(sizes) + linearize(pixel[::order], sizes[::order])
            is_first = node.cursor.test(*pixel, *ends) & matches & (found < 0)
            return [is_first.choose(node.cursor.position(flat, i64), found)]

        return node.fold(tap_axes(slides), [node.cursor.number(-1, i64)], step)[0]

    return [largest, node.compute(largest.shape, position, "indices")]


def _average_pool(
    node: Emitter,
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: Sizes = None,
    pads: Sizes = None,
    strides: Sizes = None,
) -> Tensor:
    slides = slides_of(node, x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    total = _pool(node, widened(node, x), slides, "add", 0)
    pairs = list(zip(slides, x.shape[2:], strict=True))
    node.require(
        not count_include_pad
        or all(s.dilation == 1 or s.span <= s.before + size + s.after for s, size in pairs),
        "irc does not support count_include_pad where ceil_mode adds a dilated window, "
        "since ONNX's reference and ONNX Runtime divide that window differently",
    )
    counts = reduce(np.multiply.outer, (_counts(*pair, count_include_pad) for pair in pairs))
    if counts.size and (counts == counts.flat[0]).all():
        counts = np.array(counts.flat[0])
    divisors = node.constant(counts, total.element)
    return node.map(lambda a, count: (a / count).astype(x.element), total, divisors, part="mean")


def _counts(slide: Slide, size: int, with_padding: int) -> Array:
    """How many taps of each window count towards its average."""
    low, high = (-slide.before, size + slide.after) if with_padding else (0, size)
    starts = np.arange(slide.count) * slide.stride - slide.before
    first, end = (np.clip(-((starts - e) // slide.dilation), 0, slide.taps) for e in (low, high))
    return np.asarray(end - first)


def _global_average_pool(node: Emitter, x: Tensor) -> Tensor:
    return mean(node, x, range(2, 2 + spatial_rank(node, x)))


def _global_max_pool(node: Emitter, x: Tensor) -> Tensor:
    return reduced(node, x, range(2, 2 + spatial_rank(node, x)), "maximum")


RULES: dict[str, Rule] = {
    "AveragePool": _average_pool,
    "GlobalAveragePool": _global_average_pool,
    "GlobalMaxPool": _global_max_pool,
    "MaxPool": _max_pool,
}
