"""Conditionals, casts and maths functions, of scalar expressions or of whole tensors."""

from __future__ import annotations

from functools import partial
from typing import Any, overload

from numpy.typing import DTypeLike

from irc.frontends.builder.dtypes import is_number, limits_of, type_named
from irc.frontends.builder.expressions import (
    Apply,
    Expr,
    Literal,
    Value,
    apply,
    condition,
    expression,
    of_one_type,
)
from irc.frontends.builder.tensors import Tensor, elementwise


class _Function:
    """A row of `OPERATIONS` that Python has no operator for."""

    def __init__(self, operation: str) -> None:
        self._apply = partial(elementwise, operation, partial(apply, operation))


class _Unary(_Function):
    @overload
    def __call__(self, x: Value) -> Expr: ...
    @overload
    def __call__(self, x: Tensor) -> Tensor: ...
    def __call__(self, x: object) -> Any:
        return self._apply(x)


class _Binary(_Function):
    @overload
    def __call__(self, a: Value, b: Value) -> Expr: ...
    @overload
    def __call__(self, a: Tensor, b: Tensor | Value) -> Tensor: ...
    @overload
    def __call__(self, a: Value, b: Tensor) -> Tensor: ...
    def __call__(self, a: object, b: object) -> Any:
        return self._apply(a, b)


exp, log, sqrt, rsqrt = map(_Unary, ["exp", "log", "sqrt", "rsqrt"])
sin, cos, tanh, erf = map(_Unary, ["sin", "cos", "tanh", "erf"])
floor, ceil, rint = map(_Unary, ["floor", "ceil", "rint"])
maximum, minimum = map(_Binary, ["maximum", "minimum"])


@overload
def where(test: Value, then: Value, otherwise: Value) -> Expr: ...
@overload
def where(test: Tensor, then: Tensor | Value, otherwise: Tensor | Value) -> Tensor: ...
def where(test: object, then: object, otherwise: object) -> Any:
    """`then` if `test` holds, else `otherwise`. The one not chosen may read out of bounds."""
    return elementwise("where", _select, test, then, otherwise)


if_then_else = where


def _select(test: object, then: object, otherwise: object) -> Expr:
    arms = of_one_type("where", [then, otherwise])
    return Apply("arith.select", [condition(test), *arms], arms[0].type)


@overload
def cast(value: Value, dtype: DTypeLike) -> Expr: ...
@overload
def cast(value: Tensor, dtype: DTypeLike) -> Tensor: ...
def cast(value: object, dtype: DTypeLike) -> Any:
    """`value.astype(dtype)`, which also gives a Python number a type."""
    if is_number(value):
        return Literal(value, type_named(dtype))
    return (value if isinstance(value, Tensor) else expression(value)).astype(dtype)


def lowest(dtype: DTypeLike) -> Expr:
    """The identity of `maximum`: minus infinity, or the least integer of the type."""
    type = type_named(dtype)
    return Literal(limits_of(type)[0], type)


def highest(dtype: DTypeLike) -> Expr:
    """The identity of `minimum`: infinity, or the greatest integer of the type."""
    type = type_named(dtype)
    return Literal(limits_of(type)[1], type)
