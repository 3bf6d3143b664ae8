"""Each operator three times over: in MLIR for irc, in ONNX for its peers, and as the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any, Literal

import numpy as np

from bench.linalg import MINUS_INFINITY, ZERO, Function, Tensor
from irc.dialects.elements import Array

_EPSILON = 1e-5
_TO_NHWC, _TO_NCHW, _TO_HWCF = (0, 2, 3, 1), (0, 3, 1, 2), (2, 3, 1, 0)


@dataclass(frozen=True)
class Node:
    """An ONNX node. It takes the previous node's result, or the first input, and then `others`."""

    op: str
    others: Sequence[Array] = ()
    """One that is among the workload's inputs arrives at run time; the rest are constants."""
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Workload:
    inputs: Sequence[Array]
    mlir: str
    onnx: Sequence[Node]
    expected: Array
    """In float64."""
    numpy: Callable[[Array], object] | None = None
    """Writes the result into its argument, where NumPy has one function that does the work."""


def matmul(
    m: int, n: int, k: int, *, batch: int = 0, loops: str = "", transposed: str = ""
) -> Workload:
    """With `loops`, an order of `mnk`, it is a `linalg.generic`; `a` or `b` may be `transposed`."""
    sizes, prefix = {"b": batch, "m": m, "n": n, "k": k}, "b" if batch else ""
    left = prefix + ("km" if "a" in transposed else "mk")
    right = prefix + ("nk" if "b" in transposed else "kn")
    a, b = _draw([sizes[axis] for axis in left], [sizes[axis] for axis in right])
    function = Function(a, b)
    zeros = function.filled([sizes[axis] for axis in f"{prefix}mn"])
    if loops:
        body = "%p = arith.mulf %x0, %x1", "%y = arith.addf %out, %p"
        spec = f"{left},{right}->{prefix}mn"
        result = function.generic(spec, function.arguments, zeros, *body, loops=loops)
    else:
        result = function.named("batch_matmul" if batch else "matmul", function.arguments, zeros)
    flags = {f"trans{operand.upper()}": 1 for operand in transposed}
    x, y = a.T if "a" in transposed else a, b.T if "b" in transposed else b
    return Workload(
        (a, b),
        function.returning(result),
        [Node("Gemm" if transposed else "MatMul", [b], flags)],
        x.astype(np.float64) @ y,
        lambda out: np.matmul(x, y, out=out),
    )


def dense(m: int, n: int, k: int) -> Workload:
    """A layer of a network: constant weights, a bias and ReLU."""
    x, weights, bias = _draw((m, k), (k, n), (n,))
    weights /= k**0.5
    function = Function(x)
    operands = [*function.arguments, function.constant(weights)]
    sums = function.named("matmul", operands, function.filled((m, n)))
    body = "%s = arith.addf %x0, %x1", "%z = arith.constant 0.0", "%y = arith.maximumf %s, %z"
    operands = [sums, function.constant(bias)]
    result = function.generic("mn,n->mn", operands, function.empty((m, n)), *body)
    nodes = [Node("MatMul", [weights]), Node("Add", [bias]), Node("Relu")]
    expected = np.maximum(x.astype(np.float64) @ weights + bias, 0)
    return Workload([x], function.returning(result), nodes, expected)


@dataclass(frozen=True)
class Window:
    """A square that slides over an image, which is padded by half of it unless `valid`."""

    size: int = 3
    stride: int = 1
    dilation: int = 1
    valid: bool = False

    @property
    def reach(self) -> int:
        return (self.size - 1) * self.dilation

    @property
    def margin(self) -> int:
        return 0 if self.valid else self.reach // 2

    @property
    def for_linalg(self) -> dict[str, int]:
        return {"dilations": self.dilation, "strides": self.stride}

    @property
    def for_onnx(self) -> dict[str, list[int]]:
        return {
            "kernel_shape": [self.size] * 2,
            "strides": [self.stride] * 2,
            "pads": [self.margin] * 4,
        } | ({"dilations": [self.dilation] * 2} if self.dilation > 1 else {})

    @property
    def margins(self) -> tuple[int, ...]:
        return 0, 0, self.margin, self.margin

    def taps(self, image: Array, outside: float = 0.0) -> Iterator[tuple[int, int, Array]]:
        """For each place in the window, the pixels of an NCHW image that pass under it."""
        widths = [(margin, margin) for margin in self.margins]
        padded = np.pad(image.astype(np.float64), widths, constant_values=outside)
        span = padded.shape[-1] - self.reach
        for y, x in product(range(self.size), repeat=2):
            shifted = padded[..., y * self.dilation :, x * self.dilation :]
            yield y, x, shifted[..., : span : self.stride, : span : self.stride]


def conv(
    channels: int, filters: int, side: int, window: Window, *, batch: int = 1, nhwc: bool = False
) -> Workload:
    shape = (filters, channels, window.size, window.size)
    image, weights = _draw((batch, channels, side, side), shape)
    weights /= prod(shape[1:]) ** 0.5
    expected: Any = sum(
        np.einsum("nchw,fc->nfhw", pixels, weights[..., y, x], optimize=True)
        for y, x, pixels in window.taps(image)
    )
    nodes = [Node("Conv", [weights], window.for_onnx)]
    op, margins = "conv_2d_nchw_fchw", window.margins
    if nhwc:
        op, margins = "conv_2d_nhwc_hwcf", tuple(margins[axis] for axis in _TO_NHWC)
        image, expected = image.transpose(_TO_NHWC).copy(), expected.transpose(_TO_NHWC)
        weights = weights.transpose(_TO_HWCF)
        before, after = (Node("Transpose", (), {"perm": order}) for order in (_TO_NCHW, _TO_NHWC))
        nodes = [before, *nodes, after]
    function = Function(image)
    operands = [function.padded(function.arguments[0], margins), function.constant(weights)]
    result = function.named(op, operands, function.filled(expected.shape), **window.for_linalg)
    return Workload([image], function.returning(result), nodes, expected)


def depthwise(channels: int, side: int, window: Window) -> Workload:
    image, weights = _draw((1, channels, side, side), (channels, window.size, window.size))
    expected: Any = sum(
        pixels * weights[:, y, x, None, None] for y, x, pixels in window.taps(image)
    )
    function = Function(image)
    operands = [function.padded(function.arguments[0], window.margins), function.constant(weights)]
    zeros = function.filled(expected.shape)
    result = function.named("depthwise_conv_2d_nchw_chw", operands, zeros, **window.for_linalg)
    node = Node("Conv", [weights[:, None]], {**window.for_onnx, "group": channels})
    return Workload([image], function.returning(result), [node], expected)


def pool(kind: Literal["max", "average"], channels: int, side: int, window: Window) -> Workload:
    """An average counts the padding as zeros."""
    (image,) = _draw((1, channels, side, side))
    if kind == "max":
        op, neutral, node = "max", MINUS_INFINITY, Node("MaxPool", (), window.for_onnx)
        expected = np.max([pixels for *_, pixels in window.taps(image, -np.inf)], axis=0)
    else:
        attributes = {**window.for_onnx, "count_include_pad": 1}
        op, neutral, node = "sum", ZERO, Node("AveragePool", (), attributes)
        expected = np.mean([pixels for *_, pixels in window.taps(image)], axis=0)
    function = Function(image)
    padded = function.padded(function.arguments[0], window.margins, neutral)
    operands = [padded, function.empty((window.size, window.size))]
    start = function.filled(expected.shape, neutral)
    result = function.named(f"pooling_nchw_{op}", operands, start, **window.for_linalg)
    if kind == "average":
        body = f"%count = arith.constant {window.size**2}.0", "%y = arith.divf %x0, %count"
        result = function.generic("nchw->nchw", [result], function.empty(result.shape), *body)
    return Workload([image], function.returning(result), [node], expected)


def batch_norm(channels: int, side: int) -> Workload:
    image, gain, shift, mean, spread = _draw((1, channels, side, side), *[(channels,)] * 4)
    constants = gain, shift, mean, 0.5 + spread**2
    function = Function(image)
    result = function.generic(
        "nchw,c,c,c,c->nchw",
        [*function.arguments, *map(function.constant, constants)],
        function.empty(image.shape),
        f"%epsilon = arith.constant {_EPSILON:.1e}",
        "%variance = arith.addf %x4, %epsilon",
        "%inverse = math.rsqrt %variance",
        "%centred = arith.subf %x0, %x3",
        "%normal = arith.mulf %centred, %inverse",
        "%scaled = arith.mulf %normal, %x1",
        "%y = arith.addf %scaled, %x2",
    )
    g, s, m, v = (constant.astype(np.float64).reshape(-1, 1, 1) for constant in constants)
    expected = s + g * (image - m) * (v + _EPSILON) ** -0.5
    node = Node("BatchNormalization", constants, {"epsilon": _EPSILON})
    return Workload([image], function.returning(result), [node], expected)


def softmax(rows: int, columns: int) -> Workload:
    (x,) = _draw((rows, columns))
    function = Function(x)
    result = function.named("softmax dimension(1)", function.arguments, function.empty(x.shape))
    powers = np.exp(x, dtype=np.float64)
    expected = powers / powers.sum(axis=1, keepdims=True)
    return Workload([x], function.returning(result), [Node("Softmax")], expected)


def layer_norm(rows: int, columns: int) -> Workload:
    x, gain, shift = _draw((rows, columns), (columns,), (columns,))
    function = Function(x)

    def of_rows(spec: str, inputs: Sequence[Tensor], *body: str) -> Tensor:
        return function.generic(f"{spec}->i", inputs, function.filled([rows]), *body, loops="ij")

    def mean(sums: Tensor, *body: str) -> Tensor:
        start = f"%count = arith.constant {columns}.0", "%mean = arith.divf %x0, %count"
        return function.generic("i->i", [sums], function.empty([rows]), *start, *body)

    (source,) = function.arguments
    centres = mean(of_rows("ij", [source], "%y = arith.addf %out, %x0"), "%y = arith.negf %mean")
    centred = "%centred = arith.addf %x0, %x1"
    square = "%square = arith.mulf %centred, %centred", "%y = arith.addf %out, %square"
    scales = mean(
        of_rows("ij,i", [source, centres], centred, *square),
        f"%epsilon = arith.constant {_EPSILON:.1e}",
        "%variance = arith.addf %mean, %epsilon",
        "%y = math.rsqrt %variance",
    )
    result = function.generic(
        "ij,i,i,j,j->ij",
        [source, centres, scales, function.constant(gain), function.constant(shift)],
        function.empty(x.shape),
        centred,
        "%normal = arith.mulf %centred, %x2",
        "%scaled = arith.mulf %normal, %x3",
        "%y = arith.addf %scaled, %x4",
    )
    wide = x.astype(np.float64)
    normal = (wide - wide.mean(1, keepdims=True)) / (wide.var(1, keepdims=True) + _EPSILON) ** 0.5
    node = Node("LayerNormalization", [gain, shift], {"epsilon": _EPSILON})
    return Workload([x], function.returning(result), [node], normal * gain + shift)


def add(left: Sequence[int], right: Sequence[int]) -> Workload:
    """A dimension of `left` may be 1, and is then broadcast."""
    a, b = _draw(left, right)
    axes = "ijkl"[: len(right)]
    first = "".join(axis if m == n else "0" for axis, m, n in zip(axes, left, right, strict=True))
    function = Function(a, b)
    spec, body = f"{first},{axes}->{axes}", "%y = arith.addf %x0, %x1"
    result = function.generic(spec, function.arguments, function.empty(right), body)
    return Workload(
        (a, b),
        function.returning(result),
        [Node("Add", [b])],
        a.astype(np.float64) + b,
        lambda out: np.add(a, b, out=out),
    )


def row_sums(rows: int, columns: int) -> Workload:
    (x,) = _draw((rows, columns))
    function = Function(x)
    zeros, body = function.filled([rows]), "%y = arith.addf %out, %x0"
    result = function.generic("ij->i", function.arguments, zeros, body, loops="ij")
    return Workload(
        [x],
        function.returning(result),
        [Node("ReduceSum", [np.array([1], np.int64)], {"keepdims": 0})],
        x.sum(axis=1, dtype=np.float64),
        lambda out: x.sum(axis=1, out=out),
    )


def transpose(rows: int, columns: int) -> Workload:
    (x,) = _draw((rows, columns))
    function = Function(x)
    return Workload(
        [x],
        function.returning(function.transposed(function.arguments[0])),
        [Node("Transpose", (), {"perm": (1, 0)})],
        x.T.astype(np.float64),
        lambda out: np.copyto(out, x.T),
    )


def _draw(*shapes: Sequence[int]) -> list[Array]:
    generator = np.random.default_rng(0)
    return [generator.standard_normal(tuple(shape), np.float32) for shape in shapes]
