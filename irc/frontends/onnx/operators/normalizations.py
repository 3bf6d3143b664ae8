"""Softmax, and the operators that scale values by statistics of their neighbours."""

from __future__ import annotations

from collections.abc import Collection
from operator import sub
from typing import Literal

from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Attribute

from irc.frontends.onnx.emitter import Emitter, Rule, replaced
from irc.frontends.onnx.operators.reductions import mean, reduced, widened
from irc.frontends.onnx.values import Scalar, Tensor
from irc.frontends.onnx.weights import element_for
from irc.index import Index

Stash = Literal[1, 11, 16]
"""The least precision of the statistics: float, double or bfloat16."""


def _softmax_axes(node: Emitter, x: Tensor, axis: int | None) -> range:
    is_old = node.opset < 13  # The input then counts as a matrix that is cut before `axis`.
    axis = node.axis((1 if is_old else -1) if axis is None else axis, x.rank)
    return range(axis, x.rank if is_old else axis + 1)


def _softmax(node: Emitter, x: Tensor, *, axis: int | None = None) -> Tensor:
    axes, wide = _softmax_axes(node, x, axis), widened(node, x)
    largest = reduced(node, wide, axes, "maximum")
    powers = node.map(lambda a, top: (a - top).apply("exp"), wide, largest, part="exp")
    total = reduced(node, powers, axes)
    return node.map(lambda a, whole: (a / whole).astype(x.element), powers, total)


def _log_softmax(node: Emitter, x: Tensor, *, axis: int | None = None) -> Tensor:
    """The ones of the largest elements are summed apart, or they would round the rest away."""
    axes, wide = _softmax_axes(node, x, axis), widened(node, x)
    shifted = node.map(sub, wide, reduced(node, wide, axes, "maximum"), part="shift")
    ones = reduced(node, shifted, axes, term=lambda a: (a >= 0).astype(a.element), part="ties")
    rest = reduced(node, shifted, axes, term=lambda a: (a >= 0).choose(0, a.apply("exp")))
    logs = node.map(lambda a, b: (a - 1 + b).apply("math.log1p"), ones, rest, part="log")
    return node.map(lambda a, log: (a - log).astype(x.element), shifted, logs)


def _stashed(node: Emitter, x: Tensor, stash_type: int) -> Tensor:
    return node.cast(x, f64 if f64 in (x.element, element_for(stash_type)) else f32, "widen")


def _centred(node: Emitter, x: Tensor, axes: Collection[int]) -> tuple[Tensor, Tensor]:
    """`x` less its mean, and that mean."""
    average = mean(node, x, axes)
    return node.map(sub, x, average, part="centre"), average


def _mean_square(node: Emitter, x: Tensor, axes: Collection[int]) -> Tensor:
    return mean(node, node.map(lambda a: a * a, x, part="square"), axes)


def _inverse_root(node: Emitter, variance: Tensor, epsilon: float) -> Tensor:
    return node.map(lambda a: (a + epsilon).apply("rsqrt"), variance, part="rsqrt")


def _normalized(
    node: Emitter, centred: Tensor, inverse: Tensor, scale: Tensor, bias: Tensor | None = None
) -> Tensor:
    def element(a: Scalar, factor: Scalar, gain: Scalar, offset: Scalar | None = None) -> Scalar:
        scaled = (a * factor).astype(gain.element) * gain
        return scaled if offset is None else scaled + offset

    weights = [scale, bias] if bias else [scale]
    for weight in weights:
        node.require_broadcast(weight, centred.shape)
    return node.map(element, centred, inverse, *weights)


def _layer_norm(
    node: Emitter,
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: Stash = 1,
) -> list[Tensor]:
    axes = range(node.axis(axis, x.rank), x.rank)
    centred, average = _centred(node, _stashed(node, x, stash_type), axes)
    inverse = _inverse_root(node, _mean_square(node, centred, axes), epsilon)
    result = _normalized(node, centred, inverse, scale, bias)
    return [result, *(node.cast(each, element_for(stash_type)) for each in (average, inverse))]


def _rms_norm(
    node: Emitter,
    x: Tensor,
    scale: Tensor,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: Stash = 1,
) -> Tensor:
    axes, wide = range(node.axis(axis, x.rank), x.rank), _stashed(node, x, stash_type)
    inverse = _inverse_root(node, _mean_square(node, wide, axes), epsilon)
    return _normalized(node, wide, inverse, scale)


def _channels_of(node: Emitter, x: Tensor) -> int:
    node.require(x.rank >= 2, f"expected a batch and channels, got the shape {list(x.shape)}")
    return x.shape[1]


def _per_channel(node: Emitter, x: Tensor, values: Tensor, element: Attribute) -> Tensor:
    """`values` in a shape that broadcasts along the channels of `x`."""
    channels, got = _channels_of(node, x), list(values.shape)
    node.require(got == [channels], f"expected a value for each of {channels} channels, got {got}")
    return node.reshape(node.cast(values, element), [channels, *[1] * (x.rank - 2)])


def _instance_norm(
    node: Emitter, x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5
) -> Tensor:
    scale, bias = (_per_channel(node, x, each, x.element) for each in (scale, bias))
    centred, _ = _centred(node, widened(node, x), axes := range(2, x.rank))
    inverse = _inverse_root(node, _mean_square(node, centred, axes), epsilon)
    return _normalized(node, centred, inverse, scale, bias)


def _group_norm(
    node: Emitter,
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    *,
    num_groups: int,
    epsilon: float = 1e-5,
    stash_type: Stash = 1,
) -> Tensor:
    channels = _channels_of(node, x)
    divides = num_groups > 0 and channels % num_groups == 0
    node.require(divides, f"{channels} channels do not form {num_groups} groups")
    groups = [num_groups, channels // num_groups]
    grouped = node.reshape(_stashed(node, x, stash_type), [x.shape[0], *groups, *x.shape[2:]])
    count, each = (num_groups, 1) if node.opset < 21 else (channels, groups[1])
    node.require(scale.shape == bias.shape == (count,), f"expected {count} scales and biases")
    scale, bias = (node.reshape(w, [num_groups, each, *[1] * (x.rank - 2)]) for w in (scale, bias))
    centred, _ = _centred(node, grouped, axes := range(2, grouped.rank))
    inverse = _inverse_root(node, _mean_square(node, centred, axes), epsilon)
    return node.reshape(_normalized(node, centred, inverse, scale, bias), x.shape)


def _batch_norm(
    node: Emitter,
    x: Tensor,
    *parameters: Tensor,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
) -> list[Tensor]:
    wide = widened(node, x if x.rank != 1 else node.reshape(x, [x.size, 1]))
    scale, bias, average, variance = (_per_channel(node, wide, p, wide.element) for p in parameters)
    running = []
    if training_mode:
        axes, before = [0, *range(2, wide.rank)], (average, variance)
        centred, average = _centred(node, wide, axes)
        variance = _mean_square(node, centred, axes)
        for old, new, given in zip(before, (average, variance), parameters[2:], strict=True):
            mixed = node.map(
                lambda a, b: a * momentum + b * (1 - momentum), old, new, part="running"
            )
            running.append(node.cast(node.reshape(mixed, given.shape), given.element))
    factor = node.map(lambda a, b: a / (b + epsilon).apply("sqrt"), scale, variance, part="scale")

    def element(a: Scalar, centre: Scalar, gain: Scalar, offset: Scalar) -> Scalar:
        return ((a - centre) * gain + offset).astype(x.element)

    return [node.reshape(node.map(element, wide, average, factor, bias), x.shape), *running]


def _local_response_norm(
    node: Emitter, x: Tensor, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1
) -> Tensor:
    _channels_of(node, x)
    node.require(size > 0, f"size must be positive, got {size}")
    wide = widened(node, x)

    def energy(*indices: Index) -> Scalar:
        def square(along: Index) -> Scalar:
            value = wide.read(replaced(indices, 1, indices[1] + along - (size - 1) // 2), 0)
            return value * value

        return node.reduce({"along": size}, "add", wide.element, square)

    def element(a: Scalar, total: Scalar) -> Scalar:
        return (a / (total * (alpha / size) + bias).apply("power", beta)).astype(x.element)

    return node.map(element, wide, node.compute(x.shape, energy, "sum"))


RULES: dict[str, Rule] = {
    "BatchNormalization": _batch_norm,
    "GroupNormalization": _group_norm,
    "InstanceNormalization": _instance_norm,
    "LRN": _local_response_norm,
    "LayerNormalization": _layer_norm,
    "LogSoftmax": _log_softmax,
    "RMSNormalization": _rms_norm,
    "Softmax": _softmax,
}
