"""Arithmetic, comparisons, logic and casts, element by element."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from math import inf
from operator import add, invert, mul, neg, sub, truediv
from typing import Literal

from xdsl.dialects.builtin import bf16, f16, f32, f64, i1, i64

from irc.frontends.onnx.emitter import Emitter, Rule
from irc.frontends.onnx.values import Scalar, Tensor
from irc.frontends.onnx.weights import TypeCode, element_for
from irc.index import Index

_MATHS = """Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Sin Sinh Sqrt Tan
    Tanh"""
_OPERATIONS = {
    "And": "and",
    "BitwiseAnd": "and",
    "BitwiseOr": "or",
    "BitwiseXor": "xor",
    "Equal": "equal",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
    "Max": "maximum",
    "Min": "minimum",
    "Or": "or",
    "Xor": "xor",
}
"""Operators that join their inputs with one operation."""

_MULTIPLIED_POWERS = (1, 2, 3)
RoundMode = Literal["up", "down", "nearest"]


def elementwise(function: Callable[..., Scalar]) -> Rule:
    def rule(node: Emitter, *inputs: Tensor) -> Tensor:
        return node.map(function, *inputs)

    return rule


def rounded_once(function: Callable[..., Scalar]) -> Callable[..., Scalar]:
    """Half floats go through f32: a formula's steps and constants may be out of their range."""

    def widely(*values: Scalar) -> Scalar:
        if (element := values[0].element) not in (f16, bf16):
            return function(*values)
        return function(*(value.astype(f32) for value in values)).astype(element)

    return widely


def _joined(operation: str) -> Callable[..., Scalar]:
    return lambda *values: reduce(lambda a, b: a.apply(operation, b), values)


def in_floats(function: Callable[[Scalar], Scalar]) -> Callable[[Scalar], Scalar]:
    """An integer goes through f64, and its result is truncated."""
    return lambda x: function(x) if x.is_float else function(x.astype(f64)).astype(x.element)


def _maths(name: str) -> Callable[[Scalar], Scalar]:
    return in_floats(lambda x: x.apply(f"math.{name}"))


def _pow(node: Emitter, x: Tensor, y: Tensor) -> Tensor:
    known = node.known(y) if y.size == 1 else None
    if known is not None and known.item() in _MULTIPLIED_POWERS:
        shaped = node.reshape(x, node.broadcast(x.shape, y.shape))
        return node.map(lambda base: reduce(mul, [base] * int(known.item())), shaped)

    def power(base: Scalar, exponent: Scalar) -> Scalar:
        if not base.is_float and not exponent.is_float:
            return _integer_power(node, base, exponent.astype(i64))
        common = base.element if base.element == exponent.element else f64
        return base.astype(common).apply("power", exponent.astype(common)).astype(base.element)

    return node.map(power, x, y)


def _integer_power(node: Emitter, base: Scalar, exponent: Scalar) -> Scalar:
    """Squares and multiplies, since f64 cannot hold every i64."""

    def step(product: Scalar, square: Scalar, bit: Index) -> list[Scalar]:
        is_set = (exponent.apply("right_shift", node.cursor.position(bit, i64)) & 1).astype(i1)
        return [is_set.choose(product * square, product), square * square]

    product, _ = node.fold({"bit": 63}, [base.like(1), base], step)
    return ((exponent < 0) & abs(base).apply("not_equal", 1)).choose(0, product)


def _mod(node: Emitter, a: Tensor, b: Tensor, *, fmod: Literal[0, 1] = 0) -> Tensor:
    """With `fmod`, the result has the sign of `a`, and without it that of `b`."""

    def remainder(x: Scalar, y: Scalar) -> Scalar:
        rest = x.apply("arith.remf" if x.is_float else "arith.remsi", y)
        if fmod:
            return rest
        moved = (rest.astype(i1) & (rest < 0).apply("xor", y < 0)).choose(rest + y, rest)
        return moved.apply("math.copysign", y) if x.is_float else moved

    return node.map(remainder, a, b)


def _is_inf(
    node: Emitter, x: Tensor, *, detect_negative: int = 1, detect_positive: int = 1
) -> Tensor:
    wanted = [-inf] * bool(detect_negative) + [inf] * bool(detect_positive)
    if not wanted:
        return node.fill(x.shape, False, i1)
    return node.map(lambda a: _joined("or")(*(a.apply("equal", each) for each in wanted)), x)


def _cast(
    node: Emitter, x: Tensor, *, to: TypeCode, saturate: int = 1, round_mode: RoundMode = "up"
) -> Tensor:
    """`saturate` and `round_mode` concern 8-bit floats only."""
    return node.cast(x, element_for(to), part="")


def _cast_like(
    node: Emitter, x: Tensor, like: Tensor, *, saturate: int = 1, round_mode: RoundMode = "up"
) -> Tensor:
    return node.cast(x, like.element, part="")


_FUNCTIONS: dict[str, Callable[..., Scalar]] = {
    **{name: _maths(name.lower()) for name in _MATHS.split()},
    **{name: _joined(operation) for name, operation in _OPERATIONS.items()},
    "Abs": abs,
    "Add": add,
    "BitwiseNot": invert,
    "Div": truediv,
    "IsNaN": lambda x: x.apply("not_equal", x),
    "Mean": rounded_once(lambda *values: reduce(add, values) / len(values)),
    "Mul": mul,
    "Neg": neg,
    "Not": invert,
    "Reciprocal": lambda x: 1 / x,
    "Round": _maths("roundeven"),
    "Sign": lambda x: (x > 0).choose(1, (x < 0).choose(-1, x)),
    "Sub": sub,
    "Sum": rounded_once(_joined("add")),
    "Where": Scalar.choose,
}

RULES: dict[str, Rule] = {
    **{name: elementwise(function) for name, function in _FUNCTIONS.items()},
    "Cast": _cast,
    "CastLike": _cast_like,
    "IsInf": _is_inf,
    "Mod": _mod,
    "Pow": _pow,
}
