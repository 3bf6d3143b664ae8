"""The Reduce family, the positions of extremes, and running sums."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from math import inf, prod

from xdsl.dialects.builtin import bf16, f16, f32, f64, i64

from irc.dialects.elements import is_float
from irc.dialects.names import fresh_name
from irc.frontends.builder.dtypes import limits_of
from irc.frontends.onnx.emitter import Emitter, Rule, replaced
from irc.frontends.onnx.operators.arithmetic import in_floats
from irc.frontends.onnx.values import Scalar, Tensor
from irc.index import Index

Reduction = Callable[[Emitter, Tensor, Collection[int]], Tensor]
"""Reduces some axes, and leaves each with a size of 1."""

_PARTS = {"add": "sum", "multiply": "product", "maximum": "max", "minimum": "min"}


def reduced(
    node: Emitter,
    x: Tensor,
    axes: Collection[int],
    operation: str = "add",
    term: Callable[[Scalar], Scalar] = lambda element: element,
    part: str = "",
) -> Tensor:
    outer: dict[str, int] = {}
    for axis, size in enumerate(x.shape):
        outer |= {fresh_name("u", outer): 1} if axis in axes else {f"d{axis}": size}
    inner = {f"d{axis}": x.shape[axis] for axis in sorted(axes)}

    def element(*indices: Index) -> Scalar:
        def read(*along: Index) -> Scalar:
            moved = dict(zip(sorted(axes), along, strict=True))
            return term(x[[moved.get(axis, index) for axis, index in enumerate(indices)]])

        return node.reduce(inner, operation, x.element, read) if axes else read()

    return node.compute(outer, element, part or _PARTS[operation])


def mean(node: Emitter, x: Tensor, axes: Collection[int]) -> Tensor:
    wide, count = widened(node, x), prod(x.shape[axis] for axis in axes)
    total = reduced(node, wide, axes)
    return node.map(lambda a: (a / count).astype(x.element), total, part="mean")


def widened(node: Emitter, x: Tensor) -> Tensor:
    """Half floats as f32, for a sum that is not yet the result and may be out of their range."""
    return node.cast(x, f32, "widen") if x.element in (f16, bf16) else x


def _l2(node: Emitter, x: Tensor, axes: Collection[int]) -> Tensor:
    wide = widened(node, x) if is_float(x.element) else node.cast(x, f64)
    total = reduced(node, wide, axes, term=lambda a: a * a)
    return node.map(lambda a: a.apply("sqrt").astype(x.element), total)


def _log_sum(node: Emitter, x: Tensor, axes: Collection[int]) -> Tensor:
    total, log = reduced(node, widened(node, x), axes), in_floats(lambda a: a.apply("log"))
    return node.map(lambda a: log(a).astype(x.element), total)


def _log_sum_exp(node: Emitter, x: Tensor, axes: Collection[int]) -> Tensor:
    wide = widened(node, x) if is_float(x.element) else node.cast(x, f64)
    largest = reduced(node, wide, axes, "maximum")
    shift = node.map(lambda a: (abs(a) < inf).choose(a, 0), largest, part="shift")
    powers = node.map(lambda a, b: (a - b).apply("exp"), wide, shift, part="exp")
    total = reduced(node, powers, axes)
    return node.map(lambda a, b: (a.apply("log") + b).astype(x.element), total, shift)


def _without(node: Emitter, x: Tensor, axes: Collection[int]) -> Tensor:
    return node.reshape(x, [size for axis, size in enumerate(x.shape) if axis not in axes])


def _reducing(reduction: Reduction) -> Rule:
    def rule(
        node: Emitter,
        x: Tensor,
        given: Tensor | None = None,
        *,
        axes: Sequence[int] = (),
        keepdims: int = 1,
        noop_with_empty_axes: int = 0,
    ) -> Tensor:
        chosen = node.axes(node.integers(given or axes, "axes"), x.rank)
        chosen = chosen if chosen or noop_with_empty_axes else list(range(x.rank))
        result = reduction(node, x, chosen)
        return result if keepdims else _without(node, result, chosen)

    return rule


def _plain(operation: str, term: Callable[[Scalar], Scalar] = lambda a: a) -> Rule:
    return _reducing(lambda node, x, axes: reduced(node, x, axes, operation, term))


def _position_of(comparison: str) -> Rule:
    """As in NumPy, NaN is the extreme of any values that it is among."""

    def rule(
        node: Emitter, x: Tensor, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0
    ) -> Tensor:
        axis = node.axis(axis, x.rank)
        node.require(length := x.shape[axis], f"axis {axis} is empty")
        worst = limits_of(x.element)[comparison == "less"]

        def element(*indices: Index) -> Scalar:
            def step(best: Scalar, at: Scalar, along: Index) -> list[Scalar]:
                value = x[replaced(indices, axis, along)]
                wins = beats(value, best) if not select_last_index else ~beats(best, value)
                return [wins.choose(value, best), wins.choose(node.cursor.position(along, i64), at)]

            start = [node.cursor.number(worst, x.element), node.cursor.number(0, i64)]
            return node.fold({"along": length}, start, step)[1]

        result = node.compute([1 if n == axis else size for n, size in enumerate(x.shape)], element)
        return result if keepdims else _without(node, result, [axis])

    def beats(a: Scalar, b: Scalar) -> Scalar:
        wins = a.apply(comparison, b)
        return wins | (a.apply("not_equal", a) & b.apply("equal", b)) if a.is_float else wins

    return rule


def _cumulative_sum(
    node: Emitter, x: Tensor, given: Tensor, *, exclusive: int = 0, reverse: int = 0
) -> Tensor:
    axis = node.axis(int(node.number(given, "axis")), x.rank)

    def element(*indices: Index) -> Scalar:
        def term(along: Index) -> Scalar:
            behind = (indices[axis] - along) * (-1 if reverse else 1) - bool(exclusive)
            return node.cursor.test(behind).choose(x[replaced(indices, axis, along)], 0)

        return node.reduce({"along": x.shape[axis]}, "add", x.element, term)

    return node.compute(x.shape, element)


RULES: dict[str, Rule] = {
    "ArgMax": _position_of("greater"),
    "ArgMin": _position_of("less"),
    "CumSum": _cumulative_sum,
    "ReduceL1": _plain("add", abs),
    "ReduceL2": _reducing(_l2),
    "ReduceLogSum": _reducing(_log_sum),
    "ReduceLogSumExp": _reducing(_log_sum_exp),
    "ReduceMax": _plain("maximum"),
    "ReduceMean": _reducing(mean),
    "ReduceMin": _plain("minimum"),
    "ReduceProd": _plain("multiply"),
    "ReduceSum": _plain("add"),
    "ReduceSumSquare": _plain("add", lambda a: a * a),
}
