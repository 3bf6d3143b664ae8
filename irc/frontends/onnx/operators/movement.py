"""Operators that move, repeat or drop elements by their position alone."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal

from xdsl.dialects.builtin import i64

from irc.frontends.onnx.emitter import Emitter, Rule, replaced, resized, stretched
from irc.frontends.onnx.graph import Shape
from irc.frontends.onnx.values import Scalar, Tensor
from irc.frontends.upstream.names import axis_names
from irc.index import Index
from irc.wording import counted

BlockOrder = Literal["DCR", "CRD"]


def _lettered(shape: Sequence[int]) -> dict[str, int]:
    return dict(zip(axis_names(len(shape)), shape, strict=True))


def _transpose(node: Emitter, x: Tensor, *, perm: Sequence[int] | None = None) -> Tensor:
    order = list(range(x.rank)[::-1] if perm is None else perm)
    node.require(
        sorted(order) == [*range(x.rank)],
        f"{order} is no order of {counted(x.rank, 'axis', 'axes')}",
    )
    shape = [x.shape[axis] for axis in order]
    return node.compute(shape, lambda *at: x[[at[order.index(axis)] for axis in range(x.rank)]])


def _expand(node: Emitter, x: Tensor, given: Tensor) -> Tensor:
    shape = node.broadcast(x.shape, tuple(node.integers(given, "shape")))
    return (
        x if shape == x.shape else node.compute(shape, lambda *at: x[stretched(x.shape, shape, at)])
    )


def _tile(node: Emitter, x: Tensor, given: Tensor) -> Tensor:
    repeats = node.integers(given, "repeats")
    node.require(
        len(repeats) == x.rank, f"expected {counted(x.rank, 'repeat')}, got {len(repeats)}"
    )
    dims = list(zip(x.shape, repeats, strict=True))

    def element(*at: Index) -> Scalar:
        return x[[i % n if n and times > 1 else i for i, (n, times) in zip(at, dims, strict=True)]]

    return node.compute([size * times for size, times in dims], element)


def sliced(node: Emitter, x: Tensor, parts: Sequence[range]) -> Tensor:
    """The elements at `parts`, one for each axis."""
    if list(parts) == list(map(range, x.shape)):
        return x
    steps = [(part.start, part.step if len(part) > 1 else 1) for part in parts]

    def element(*at: Index) -> Scalar:
        return x[[i * step + start for i, (start, step) in zip(at, steps, strict=True)]]

    return node.compute(_lettered([len(part) for part in parts]), element)


def sliced_along(node: Emitter, x: Tensor, axis: int, part: range) -> Tensor:
    return sliced(node, x, [part if n == axis else range(size) for n, size in enumerate(x.shape)])


def _slice(
    node: Emitter,
    x: Tensor,
    starts: Tensor,
    ends: Tensor,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
) -> Tensor:
    lists = [
        node.axes(node.integers(axes or range(starts.size), "axes"), x.rank),
        node.integers(starts, "starts"),
        node.integers(ends, "ends"),
        node.integers(steps or [1] * starts.size, "steps"),
    ]
    node.require(len(set(map(len, lists))) == 1, "starts, ends, axes and steps differ in length")
    parts = list(map(range, x.shape))
    for axis, start, end, step in zip(*lists, strict=True):
        node.require(step, "a step is 0")
        size = x.shape[axis]
        # Unlike Python, a backward slice that starts before the axis starts at its first element.
        parts[axis] = range(size)[max(start, -size) : end : step]
    return sliced(node, x, parts)


def _split(
    node: Emitter,
    x: Tensor,
    given: Tensor | None = None,
    *,
    axis: int = 0,
    num_outputs: int | None = None,
    split: Sequence[int] = (),
) -> list[Tensor]:
    axis, count = node.axis(axis, x.rank), node.outputs
    size, sizes = x.shape[axis], node.integers(given or split, "split")
    node.require(num_outputs in (None, count), f"num_outputs is {num_outputs}, but it has {count}")
    if not sizes:
        each = -(-size // count) if node.opset >= 18 else size // count
        sizes = [max(min(each, size - each * number), 0) for number in range(count)]
    fits = len(sizes) == count and min(sizes) >= 0 and sum(sizes) == size
    node.require(
        fits, f"cannot split {counted(size, 'element')} into {counted(count, 'part')} of {sizes}"
    )
    ends = zip(accumulate(sizes), sizes, strict=True)
    return [sliced_along(node, x, axis, range(end - length, end)) for end, length in ends]


def _concat(node: Emitter, *inputs: Tensor, axis: int) -> Tensor:
    first, shapes = inputs[0], " and ".join(str(list(x.shape)) for x in inputs)
    axis = node.axis(axis, first.rank)
    others = {(x.rank, resized(x.shape, axis)) for x in inputs}
    node.require(len(others) == 1, f"cannot join the shapes {shapes} along axis {axis}")
    parts = [x for x in inputs if x.shape[axis]] or [first]
    if len(parts) == 1:
        return parts[0]
    *starts, total = accumulate((x.shape[axis] for x in parts), initial=0)

    def element(*at: Index) -> Scalar:
        found = parts[0].read(at, 0)
        for x, start in zip(parts[1:], starts[1:], strict=True):
            value = x.read(replaced(at, axis, at[axis] - start), 0)
            found = node.cursor.test(at[axis] - start).choose(value, found)
        return found

    return node.compute(_lettered(resized(first.shape, axis, total)), element)


def padded(
    node: Emitter, x: Tensor, before: Sequence[int], shape: Shape, filler: float, part: str = ""
) -> Tensor:
    """`x` in a tensor of `shape`, after `before` elements along each axis."""
    if shape == x.shape and not any(before):
        return x

    def element(*at: Index) -> Scalar:
        return x.read([index - low for index, low in zip(at, before, strict=True)], filler)

    return node.compute(_lettered(shape), element, part)


def _pad(
    node: Emitter,
    x: Tensor,
    pads: Tensor,
    value: Tensor | None = None,
    axes: Tensor | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
) -> Tensor:
    chosen = node.axes(node.integers(axes or range(x.rank), "axes"), x.rank)
    amounts = node.integers(pads, "pads")
    node.require(len(amounts) == 2 * len(chosen), f"expected {2 * len(chosen)} pads, got {amounts}")
    lows, highs = [0] * x.rank, [0] * x.rank
    for axis, low, high in zip(chosen, amounts, amounts[len(chosen) :], strict=False):
        lows[axis], highs[axis] = low, high
    if mode != "constant":
        for axis, (low, high) in enumerate(zip(lows, highs, strict=True)):
            x = sliced_along(node, x, axis, range(max(-low, 0), x.shape[axis] + min(high, 0)))
            x = _extended(node, x, axis, max(low, 0), max(high, 0), mode)
        return x
    shape = tuple(map(sum, zip(lows, x.shape, highs, strict=True)))
    if not value or not value.size or node.known(value) is not None:
        filler = node.number(value, "constant_value") if value and value.size else 0
        return padded(node, x, lows, shape, filler)
    single = node.single(value, "constant_value")

    def element(*at: Index) -> Scalar:
        inner = [index - low for index, low in zip(at, lows, strict=True)]
        ends = [size - 1 - index for index, size in zip(inner, x.shape, strict=True)]
        return node.cursor.test(*inner, *ends).choose(x.read(inner, 0), single[()])

    return node.compute(_lettered(shape), element) if x.rank else x


def _extended(node: Emitter, x: Tensor, axis: int, low: int, high: int, mode: str) -> Tensor:
    """Pads one axis with its own elements."""
    if not low and not high:
        return x
    node.require(size := x.shape[axis], f"axis {axis} has no element to pad with")

    def element(*at: Index) -> Scalar:
        def read(index: Index | int) -> Scalar:
            return x.read(replaced(at, axis, index), 0)

        index, test = at[axis] - low, node.cursor.test
        if mode == "wrap" or size == 1:
            return x[replaced(at, axis, index % size)]
        if mode == "edge":
            inner = test(index).choose(read(index), read(0))
            return test(index - size).choose(read(size - 1), inner)
        period = 2 * size - 2
        if max(low, high) >= size:
            index %= period
        inner = test(index).choose(read(index), read(-index))
        return test(index - size).choose(read(period - index), inner)

    return node.compute(_lettered(resized(x.shape, axis, low + size + high)), element)


def _trilu(node: Emitter, x: Tensor, k: Tensor | None = None, *, upper: int = 1) -> Tensor:
    node.require(x.rank >= 2, f"expected matrices, got the shape {list(x.shape)}")
    offset = k and node.single(k, "k")

    def element(*at: Index) -> Scalar:
        diagonal, limit = node.cursor.position(at[-1] - at[-2], i64), offset[()] if offset else 0
        return (diagonal >= limit if upper else diagonal <= limit).choose(x[at], 0)

    return node.compute(x.shape, element)


def _image_shape(node: Emitter, x: Tensor, blocksize: int, divided: slice, power: int) -> Shape:
    fits = (
        x.rank == 4 and blocksize > 0 and all(n % blocksize**power == 0 for n in x.shape[divided])
    )
    node.require(fits, f"blocks of {blocksize} do not fit the shape {list(x.shape)}")
    return x.shape


def _depth_to_space(
    node: Emitter, x: Tensor, *, blocksize: int, mode: BlockOrder = "DCR"
) -> Tensor:
    (n, depth, h, w), b = _image_shape(node, x, blocksize, slice(1, 2), 2), blocksize
    c = depth // b**2
    cut, order = (
        ([b, b, c], (0, 3, 4, 1, 5, 2)) if mode == "DCR" else ([c, b, b], (0, 1, 4, 2, 5, 3))
    )
    moved = _transpose(node, node.reshape(x, [n, *cut, h, w]), perm=order)
    return node.reshape(moved, [n, c, h * b, w * b])


def _space_to_depth(
    node: Emitter, x: Tensor, *, blocksize: int, mode: BlockOrder = "DCR"
) -> Tensor:
    (n, c, h, w), b = _image_shape(node, x, blocksize, slice(2, 4), 1), blocksize
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    moved = _transpose(node, node.reshape(x, [n, c, h // b, b, w // b, b]), perm=order)
    return node.reshape(moved, [n, c * b * b, h // b, w // b])


RULES: dict[str, Rule] = {
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "Pad": _pad,
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Tile": _tile,
    "Transpose": _transpose,
    "Trilu": _trilu,
}
