"""The operators that instructions take, such as `nl.add` and `nl.exp`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from irc.arrays import Array
from irc.errors import Error


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    function: Callable[..., Array]
    binary: bool = False
    bitwise: bool = False
    reduces: bool = False
    domain: tuple[float, float] | None = None
    """Where the scalar engine's polynomials are valid."""

    def __repr__(self) -> str:
        return f"nl.{self.name}"

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise Error(f"nki-sim has {self} only as the operator of an instruction in nki.isa")


def _erf(x: Array) -> Array:
    return np.asarray(np.frompyfunc(math.erf, 1, 1)(x), np.float64)


def _erf_dx(x: Array) -> Array:
    return np.asarray(2 / math.sqrt(math.pi) * np.exp(-x * x))


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _silu_dx(x: Array) -> Array:
    return np.asarray(_sigmoid(x) * (1 + x * _sigmoid(-x)))


def _normal(x: Array) -> Array:
    return np.asarray((1 + _erf(x / math.sqrt(2))) / 2)


def _shift_right(x: Array, places: Array) -> Array:
    """The shift is logical whatever the type."""
    return np.asarray(x.view(f"u{x.itemsize}") >> places).astype(x.dtype)


_ARITHMETIC = "add subtract multiply maximum minimum logical_and logical_or logical_xor"
_COMPARISONS = "equal not_equal less less_equal greater greater_equal"
_BINARY = [
    *(Operator(name, getattr(np, name), binary=True, reduces=True) for name in _ARITHMETIC.split()),
    *(Operator(name, getattr(np, name), binary=True) for name in _COMPARISONS.split()),
    Operator("power", np.power, binary=True),
    *(
        Operator(name, getattr(np, name), binary=True, bitwise=True, reduces=True)
        for name in ("bitwise_and", "bitwise_or", "bitwise_xor")
    ),
    Operator("left_shift", np.left_shift, binary=True, bitwise=True),
    Operator("right_shift", _shift_right, binary=True, bitwise=True),
]
_ACTIVATIONS = [
    Operator("copy", lambda x: x),
    Operator("square", np.square),
    Operator("sigmoid", _sigmoid),
    Operator("relu", lambda x: np.maximum(x, 0)),
    Operator("gelu", lambda x: x * _normal(x)),
    Operator("gelu_dx", lambda x: _normal(x) + x * _erf_dx(x / math.sqrt(2)) / math.sqrt(8)),
    Operator(
        "gelu_apprx_tanh", lambda x: x * _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))
    ),
    Operator("gelu_apprx_sigmoid", lambda x: x * _sigmoid(1.702 * x)),
    Operator("gelu_apprx_sigmoid_dx", lambda x: _silu_dx(1.702 * x)),
    Operator("silu", lambda x: x * _sigmoid(x)),
    Operator("silu_dx", _silu_dx),
    Operator("tanh", np.tanh),
    Operator("softplus", lambda x: np.logaddexp(x, 0)),
    Operator("mish", lambda x: x * np.tanh(np.logaddexp(x, 0))),
    Operator("erf", _erf),
    Operator("erf_dx", _erf_dx),
    Operator("exp", np.exp),
    Operator("sign", np.sign),
    Operator("abs", np.abs),
    Operator("log", np.log, domain=(2.0**-64, 2.0**64)),
    Operator("sqrt", np.sqrt, domain=(2.0**-116, 2.0**118)),
    Operator("rsqrt", lambda x: 1 / np.sqrt(x), domain=(2.0**-87, 2.0**97)),
    Operator("reciprocal", np.reciprocal, domain=(2.0**-42, 2.0**42)),  # Of either sign.
    Operator("sin", np.sin, domain=(-math.pi, math.pi)),
    Operator("arctan", np.arctan, domain=(-math.pi / 2, math.pi / 2)),
]
OPERATORS = {operator.name: operator for operator in (*_BINARY, *_ACTIVATIONS)}


def binary(role: str, value: object) -> Operator:
    if not isinstance(value, Operator) or not value.binary:
        raise Error(f"`{role}` must be a binary operator such as nl.add, not {value!r}")
    return value


def activation_function(value: object) -> Operator:
    if not isinstance(value, Operator) or value.binary:
        raise Error(f"`op` must be an activation function such as nl.exp, not {value!r}")
    return value
