"""What each scalar op computes, on NumPy scalars or on arrays that broadcast together.

Every op is total: where MLIR leaves a result undefined, irc defines one. Callers switch off
NumPy's floating-point warnings.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from irc.backends.reference.fma import fma
from irc.dialects.elements import dtype_of

Function = Callable[..., Any]
DType = np.dtype[Any]


def widen(x: Any) -> Any:
    """A float in the type that its arithmetic is done in: at least float32."""
    return x.astype(np.float32) if x.dtype.itemsize < 4 else x


def round_to(x: Any, dtype: DType) -> Any:
    """A number as the nearest float."""
    if dtype.itemsize >= 4:
        return x.astype(dtype, copy=False)
    # Rounding to float32 must not make a tie, so an inexact value goes to its odd neighbour.
    exact = np.asarray(x, np.float64)
    near = exact.astype(np.float32)
    odd = (near.view(np.int32) - (abs(near) > abs(exact))) | (near < exact) | (near > exact)
    return np.asarray(odd, np.int32).view(np.float32).astype(dtype)


def signed(x: Any) -> Any:
    return -x.astype(np.int8) if x.dtype == np.bool_ else x


def unsigned(x: Any) -> Any:
    return x.astype(f"u{x.dtype.itemsize}")


def wrap_to(x: Any, dtype: DType) -> Any:
    """The low bits of an integer."""
    return (x & 1 if dtype == np.bool_ else x).astype(dtype, copy=False)


def _width(dtype: DType) -> int:
    return 1 if dtype == np.bool_ else 8 * dtype.itemsize


def _larger(choose: Function) -> Function:
    return lambda a, b: np.where(a == b, np.where(np.signbit(a), b, a), choose(a, b))


def _smaller(choose: Function) -> Function:
    return lambda a, b: np.where(a == b, np.where(np.signbit(a), a, b), choose(a, b))


def _ignoring_nan(choose: Function) -> Function:
    """Unlike `np.fmax`, this ignores a signalling NaN too."""
    return lambda a, b: choose(np.where(a != a, b, a), np.where(b != b, a, b))


def _round_half_away(x: Any) -> Any:
    whole = np.trunc(x)
    return whole + np.copysign(abs(x - whole) >= 0.5, x)


def _truncating_divide(a: Any, b: Any) -> Any:
    return (a - np.fmod(a, b)) // b


def _ceiling_divide(a: Any, b: Any) -> Any:
    return a // b + (a % b != 0)


def _leading_zeros(x: Any, width: int) -> Any:
    for shift in (1, 2, 4, 8, 16, 32):
        x = x | x >> shift
    return width - np.bitwise_count(x)


def _trailing_zeros(x: Any, width: int) -> Any:
    return np.minimum(np.bitwise_count(~x & (x - 1)), width)


def _saturate(x: Any, low: int, high: int, through: type) -> Any:
    """A float as an integer from `low` to `high`. NaN gives 0."""
    x = np.trunc(widen(x).astype(np.float64))
    inside: Any = np.where((x >= float(low)) & (x < float(high + 1)), x, 0).astype(through)
    clipped = np.where(x < float(low), through(low), inside)
    return np.where(x >= float(high + 1), through(high), clipped)


_FLOAT: dict[str, Function] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.remf": np.fmod,
    "arith.negf": operator.neg,
    "arith.maximumf": _larger(np.maximum),
    "arith.minimumf": _smaller(np.minimum),
    "arith.maxnumf": _ignoring_nan(_larger(np.maximum)),
    "arith.minnumf": _ignoring_nan(_smaller(np.minimum)),
    "math.absf": np.abs,
    "math.copysign": np.copysign,
    "math.fma": fma,
}
"""Computed in float32 or float64."""

_AS_IN_NUMPY = """acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh exp exp2 expm1 floor
    log log10 log1p log2 sin sinh sqrt tan tanh trunc"""
_MATH: dict[str, Function] = {
    **{f"math.{name}": getattr(np, name) for name in _AS_IN_NUMPY.split()},
    "math.erf": np.vectorize(math.erf, otypes=[np.float64]),
    "math.erfc": np.vectorize(math.erfc, otypes=[np.float64]),
    # For a lone exponent of 0.5 `np.power` takes a square root, which differs at -inf and -0.
    "math.powf": np.float_power,
    "math.fpowi": np.float_power,
    "math.round": _round_half_away,
    "math.roundeven": np.rint,
    "math.rsqrt": lambda x: 1 / np.sqrt(x),
}
"""Computed in float64."""

# NumPy gives 0 for a division by zero, wraps MIN // -1, and shifts every bit out when the amount
# is negative or at least the width.
_INTEGER: dict[str, tuple[Function, Function]] = {
    "arith.addi": (signed, operator.add),
    "arith.subi": (signed, operator.sub),
    "arith.muli": (signed, operator.mul),
    "arith.divsi": (signed, _truncating_divide),
    "arith.divui": (unsigned, operator.floordiv),
    "arith.floordivsi": (signed, operator.floordiv),
    "arith.ceildivsi": (signed, _ceiling_divide),
    "arith.ceildivui": (unsigned, _ceiling_divide),
    "arith.remsi": (signed, np.fmod),
    "arith.remui": (unsigned, operator.mod),
    "arith.maxsi": (signed, np.maximum),
    "arith.minsi": (signed, np.minimum),
    "arith.maxui": (unsigned, np.maximum),
    "arith.minui": (unsigned, np.minimum),
    "arith.andi": (signed, operator.and_),
    "arith.ori": (signed, operator.or_),
    "arith.xori": (signed, operator.xor),
    "arith.shli": (unsigned, np.left_shift),
    "arith.shrsi": (signed, np.right_shift),
    "arith.shrui": (unsigned, np.right_shift),
    "math.absi": (signed, np.abs),
    "math.ctpop": (unsigned, np.bitwise_count),
}
"""How an op sees its operands, and what it does with them."""

_WITH_RESULT_TYPE: dict[str, Callable[[Any, DType], Any]] = {
    "arith.extf": lambda x, to: round_to(widen(x), to),
    "arith.truncf": lambda x, to: round_to(widen(x), to),
    "arith.sitofp": lambda x, to: round_to(signed(x), to),
    "arith.uitofp": lambda x, to: round_to(unsigned(x), to),
    "arith.fptosi": lambda x, to: wrap_to(
        _saturate(x, -(1 << _width(to) - 1), (1 << _width(to) - 1) - 1, np.int64), to
    ),
    "arith.fptoui": lambda x, to: wrap_to(_saturate(x, 0, (1 << _width(to)) - 1, np.uint64), to),
    "arith.extsi": lambda x, to: wrap_to(signed(x), to),
    "arith.extui": lambda x, to: wrap_to(unsigned(x), to),
    "arith.trunci": wrap_to,
    "arith.index_cast": lambda x, to: wrap_to(signed(x), to),
    "arith.bitcast": lambda x, to: np.asarray(x).view(to),
    "math.ctlz": lambda x, to: wrap_to(_leading_zeros(unsigned(x), _width(to)), to),
    "math.cttz": lambda x, to: wrap_to(_trailing_zeros(unsigned(x), _width(to)), to),
}

_RELATIONS: dict[str, Function] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_FLOAT_PREDICATES: dict[str, Function] = {
    "false": lambda a, b: (a < b) & False,
    "oeq": operator.eq,
    "ogt": operator.gt,
    "oge": operator.ge,
    "olt": operator.lt,
    "ole": operator.le,
    "one": lambda a, b: (a < b) | (a > b),
    "ord": lambda a, b: (a == a) & (b == b),
    "ueq": lambda a, b: ~((a < b) | (a > b)),
    "ugt": lambda a, b: ~(a <= b),
    "uge": lambda a, b: ~(a < b),
    "ult": lambda a, b: ~(a >= b),
    "ule": lambda a, b: ~(a > b),
    "une": operator.ne,
    "uno": lambda a, b: (a != a) | (b != b),
    "true": lambda a, b: (a < b) | True,
}


@cache
def scalar_function(name: str, type: Attribute, predicate: str | None = None) -> Function:
    """The meaning of the op called `name`, whose result has elements of `type`."""
    dtype = dtype_of(type)
    if name == "arith.select":
        return np.where
    if predicate is not None and name == "arith.cmpf":
        compare = _FLOAT_PREDICATES[predicate]
        return lambda a, b: compare(widen(a), widen(b))
    if predicate is not None:
        compare, see = _RELATIONS[predicate[-2:]], unsigned if predicate[0] == "u" else signed
        return lambda a, b: compare(see(a), see(b))
    if name in _WITH_RESULT_TYPE:
        convert = _WITH_RESULT_TYPE[name]
        return lambda x: convert(x, dtype)
    if name in _INTEGER:
        see, function = _INTEGER[name]
        if see is signed and dtype != np.bool_:
            return function
        return lambda *xs: wrap_to(function(*map(see, xs)), dtype)
    if name in _MATH:
        function = _MATH[name]
        return lambda *xs: round_to(function(*(signed(x).astype(np.float64) for x in xs)), dtype)
    function = _FLOAT[name]
    if dtype.itemsize >= 4:
        return function
    return lambda *xs: function(*map(widen, xs)).astype(dtype)


def combine_along_first_axis(combiner: Function, values: Any) -> Any:
    """Combines neighbours, then pairs of them and so on, in as few NumPy calls as it takes."""
    while len(values) > 1:
        half = len(values) // 2
        paired = combiner(values[:half], values[half : 2 * half])
        if len(values) % 2:
            paired[:1] = combiner(paired[:1], values[-1:])
        values = paired
    return values[0]
