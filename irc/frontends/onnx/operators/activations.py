"""Activation functions."""

from __future__ import annotations

from math import pi, sqrt
from typing import Literal

from xdsl.dialects.builtin import i1

from irc.frontends.onnx.emitter import Emitter, Rule
from irc.frontends.onnx.operators.arithmetic import elementwise, rounded_once
from irc.frontends.onnx.values import Scalar, Tensor


def _relu(x: Scalar) -> Scalar:
    return x.apply("arith.cmpf ugt", 0).choose(x, 0) if x.is_float else x.apply("maximum", 0)


def _sigmoid(x: Scalar) -> Scalar:
    return 1 / ((-x).apply("exp") + 1)


def _softplus(x: Scalar) -> Scalar:
    """log(1 + exp(x)), in a form that does not overflow."""
    return _relu(x) + (-abs(x)).apply("exp").apply("math.log1p")


def _clip(
    node: Emitter, x: Tensor, low: Tensor | None = None, high: Tensor | None = None
) -> Tensor:
    limits = [low and node.single(low, "min"), high and node.single(high, "max")]
    return node.map(lambda a: a.clip(*(limit and limit[()] for limit in limits)), x)


def _leaky_relu(node: Emitter, x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return node.map(rounded_once(lambda a: (a < 0).choose(a * alpha, a)), x)


def _prelu(node: Emitter, x: Tensor, slope: Tensor) -> Tensor:
    node.require_broadcast(slope, x.shape)
    return node.map(lambda a, factor: (a < 0).choose(a * factor, a), x, slope)


def _thresholded_relu(node: Emitter, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return node.map(rounded_once(lambda a: (a > alpha).choose(a, 0)), x)


def _elu(node: Emitter, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return node.map(rounded_once(lambda a: (a < 0).choose(a.apply("math.expm1") * alpha, a)), x)


def _selu(
    node: Emitter,
    x: Tensor,
    *,
    alpha: float = 1.6732631921768188,
    gamma: float = 1.0507010221481323,
) -> Tensor:
    return node.map(
        rounded_once(lambda a: (a < 0).choose(a.apply("math.expm1") * alpha, a) * gamma), x
    )


def _celu(node: Emitter, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return node.map(
        rounded_once(lambda a: (a < 0).choose((a / alpha).apply("math.expm1") * alpha, a)), x
    )


def _hard_sigmoid(node: Emitter, x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return node.map(rounded_once(lambda a: (a * alpha + beta).clip(0, 1)), x)


def _swish(node: Emitter, x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return node.map(rounded_once(lambda a: a * _sigmoid(a if alpha == 1 else a * alpha)), x)


def _gelu(node: Emitter, x: Tensor, *, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    def gelu(a: Scalar) -> Scalar:
        if approximate == "tanh":
            return a * 0.5 * (((a + a * a * a * 0.044715) * sqrt(2 / pi)).apply("tanh") + 1)
        return a * 0.5 * ((a * sqrt(0.5)).apply("erf") + 1)

    return node.map(rounded_once(gelu), x)


def _dropout(
    node: Emitter,
    x: Tensor,
    given_ratio: Tensor | None = None,
    training: Tensor | None = None,
    *,
    ratio: float = 0.5,
    seed: int = 0,
) -> list[Tensor]:
    """At inference nothing is dropped, whatever the ratio and the seed."""
    if training and node.number(training, "training_mode"):
        ratio = node.number(given_ratio, "ratio") if given_ratio else ratio
        node.require(ratio == 0, "irc does not support its training mode")
    return [x, node.fill(x.shape, True, i1)] if node.wants(1) else [x]


RULES: dict[str, Rule] = {
    "Celu": _celu,
    "Clip": _clip,
    "Dropout": _dropout,
    "Elu": _elu,
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": elementwise(rounded_once(lambda x: x * (x * (1 / 6) + 0.5).clip(0, 1))),
    "LeakyRelu": _leaky_relu,
    "Mish": elementwise(rounded_once(lambda x: x * _softplus(x).apply("tanh"))),
    "PRelu": _prelu,
    "Relu": elementwise(_relu),
    "Selu": _selu,
    "Sigmoid": elementwise(rounded_once(_sigmoid)),
    "Softplus": elementwise(rounded_once(_softplus)),
    "Softsign": elementwise(rounded_once(lambda x: x / (abs(x) + 1))),
    "Swish": _swish,
    "ThresholdedRelu": _thresholded_relu,
}
