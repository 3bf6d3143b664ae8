"""`Resize`, one axis at a time, from tables of the positions and weights of its samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import ceil, isfinite
from operator import add
from typing import Literal

import numpy as np
from xdsl.dialects.builtin import f64, i1, i64

from irc.dialects.elements import Array, is_float
from irc.frontends.builder.dtypes import limits_of
from irc.frontends.onnx.emitter import Emitter, Rule, replaced, resized
from irc.frontends.onnx.operators.gathers import gathered
from irc.frontends.onnx.operators.reductions import widened
from irc.frontends.onnx.values import Scalar, Tensor
from irc.index import Index
from irc.limits import MAX_RESIZED

Coordinates = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
]
Rounding = Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
Policy = Literal["stretch", "not_larger", "not_smaller"]

_ROUNDINGS: dict[Rounding, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_MOST_UNROLLED_TAPS = 4


@dataclass(frozen=True)
class _Stretch:
    """One axis, which goes from `size` elements to `count`, over the part from `start` to `end`."""

    axis: int
    size: int
    count: int
    scale: float
    start: float
    end: float

    def sources(self, mode: Coordinates) -> Array:
        """Where in the input each output lies."""
        x, last, steps = np.arange(self.count, dtype=np.float64), self.size - 1, self.count - 1
        match mode:
            case "asymmetric":
                return x / self.scale
            case "tf_half_pixel_for_nn":
                return (x + 0.5) / self.scale
            case "align_corners":
                return x * last / max(steps, 1)
            case "tf_crop_and_resize":
                # As in other runtimes, the crop's ends round to f32: 0.2 of 5 steps is step 1.
                start, length = np.float32(self.start), np.float32(self.end - self.start)
                way = x * length * last / steps if steps else x + length * last / 2
                return way + start * last
            case "pytorch_half_pixel" if not steps:
                return x
            case "half_pixel_symmetric":
                offset = self.size / 2 * (1 - self.count / (self.scale * self.size))
                return offset + (x + 0.5) / self.scale - 0.5
        return (x + 0.5) / self.scale - 0.5


def _resize(
    node: Emitter,
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | None = None,
    sizes: Tensor | None = None,
    *,
    antialias: int = 0,
    axes: Sequence[int] | None = None,
    coordinate_transformation_mode: Coordinates = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: Policy = "stretch",
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    nearest_mode: Rounding = "round_prefer_floor",
) -> Tensor:
    chosen = node.axes(range(x.rank) if axes is None else axes, x.rank)
    crops = coordinate_transformation_mode == "tf_crop_and_resize"
    stretches = _stretches(
        node, x, chosen, roi if crops else None, scales, sizes, keep_aspect_ratio_policy
    )
    if not all(stretch.count for stretch in stretches):
        counts = {stretch.axis: stretch.count for stretch in stretches}
        return node.fill([counts.get(axis, n) for axis, n in enumerate(x.shape)], 0, x.element)
    node.require(mode == "nearest" or x.element != i1, f"bool has no {mode} interpolation")
    radius, kernel = (1, _linear) if mode == "linear" else (2, partial(_cubic, cubic_coeff_a))
    result, outside = x, {}
    if mode != "nearest":
        result = widened(node, x) if is_float(x.element) else node.cast(x, f64, "widen")
    for stretch in reversed(stretches):  # Only the last axis gathers single elements.
        if (stretch.count, stretch.scale, stretch.start, stretch.end) == (stretch.size, 1, 0, 1):
            continue
        sources = stretch.sources(coordinate_transformation_mode)
        if crops:
            outside[stretch.axis] = (sources < 0) | (sources > stretch.size - 1)
        sources = sources.clip(-1, stretch.size) if crops else sources
        if mode == "nearest":
            result = _nearest(node, result, stretch, _ROUNDINGS[nearest_mode](sources))
        else:
            blur = min(stretch.scale, 1) if antialias else 1
            taps = _taps(sources, stretch.size, radius, kernel, blur, exclude_outside)
            result = _interpolated(node, result, stretch.axis, *taps)
    for axis, mask in outside.items():
        is_outside = node.constant(mask.reshape(-1, *[1] * (x.rank - 1 - axis)), i1)
        result = node.map(lambda out, a: out.choose(extrapolation_value, a), is_outside, result)
    if result.element == x.element or is_float(x.element):
        return node.cast(result, x.element)
    return node.map(lambda a: a.apply("rint").clip(*limits_of(x.element)).astype(x.element), result)


def _stretches(
    node: Emitter,
    x: Tensor,
    axes: Sequence[int],
    roi: Tensor | None,
    scales: Tensor | None,
    sizes: Tensor | None,
    policy: Policy,
) -> list[_Stretch]:
    def values(tensor: Tensor | None, role: str, each: int = 1) -> list[float]:
        found = [float(n) for n in node.array(tensor, role).flat] if tensor and tensor.size else []
        fits = len(found) in (0, each * len(axes)) and all(map(isfinite, found))
        node.require(fits, f"expected {each * len(axes)} finite values as {role}, got {found}")
        return found

    factors, wanted, ends = values(scales, "scales"), values(sizes, "sizes"), values(roi, "roi", 2)
    node.require(bool(factors) != bool(wanted), "expected either scales or sizes")
    node.require(min(factors, default=1) > 0, f"scales must be positive, got {factors}")
    before, ends = [x.shape[axis] for axis in axes], ends or [0.0] * len(axes) + [1.0] * len(axes)
    if factors:
        after = [int(size * factor) for size, factor in zip(before, factors, strict=True)]
    else:
        after = [int(count) for count in wanted]
        factors = [count / (size or 1) for count, size in zip(after, before, strict=True)]
        if policy != "stretch":
            factors = [(min if policy == "not_larger" else max)(factors)] * len(axes)
            after = [int(size * factors[0] + 0.5) for size in before]
    refusal = f"cannot resize {before} to {after}"
    node.require(max(after, default=0) <= MAX_RESIZED, f"{refusal}: the limit is {MAX_RESIZED}")
    fits = all(n == 0 or (n > 0 and size) for n, size in zip(after, before, strict=True))
    node.require(fits, refusal)
    return list(map(_Stretch, axes, before, after, factors, ends, ends[len(axes) :]))


def _nearest(node: Emitter, x: Tensor, stretch: _Stretch, rounded: Array) -> Tensor:
    axis, positions = stretch.axis, rounded.clip(0, stretch.size - 1)
    times = max(stretch.count // stretch.size, 1)
    if not np.array_equal(positions, np.arange(stretch.count) // times):
        return gathered(node, x, node.constant(positions, i64), axis)
    shape = resized(x.shape, axis, stretch.count)
    return node.compute(shape, lambda *at: x[replaced(at, axis, at[axis] // times)])


def _linear(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - distance, 0))


def _cubic(a: float, d: Array) -> Array:
    near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
    return np.where(d <= 1, near, np.where(d < 2, far, 0))


def _taps(
    sources: Array,
    size: int,
    radius: int,
    kernel: Callable[[Array], Array],
    blur: float,
    exclude_outside: int,
) -> tuple[Array, Array]:
    """For each output, the positions of the inputs that it mixes, and their weights."""
    reach = ceil(radius / blur)
    positions = np.floor(sources)[:, None] + np.arange(1 - reach, reach + 1)
    weights = kernel(np.abs(positions - sources[:, None]) * blur)
    if exclude_outside:
        weights = np.where((positions < 0) | (positions >= size), 0, weights)
    totals = weights.sum(axis=1, keepdims=True)
    return positions.clip(0, size - 1), weights / np.where(totals == 0, 1, totals)


def _interpolated(node: Emitter, x: Tensor, axis: int, positions: Array, weights: Array) -> Tensor:
    count, taps = positions.shape
    where, shares = node.constant(positions.T, i64), node.constant(weights.T, x.element)

    def element(*at: Index) -> Scalar:
        def term(tap: Index | int) -> Scalar:
            return x[replaced(at, axis, where[tap, at[axis]].as_index())] * shares[tap, at[axis]]

        if taps <= _MOST_UNROLLED_TAPS:
            return reduce(add, map(term, range(taps)))
        return node.reduce({"tap": taps}, "add", x.element, term)

    return node.compute(resized(x.shape, axis, count), element)


RULES: dict[str, Rule] = {"Resize": _resize}
