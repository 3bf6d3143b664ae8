"""`a * b + c` with one rounding, which NumPy lacks."""

from __future__ import annotations

from fractions import Fraction
from math import inf, isfinite
from typing import Any

import numpy as np


def fma(a: Any, b: Any, c: Any) -> Any:
    """The operands are all float32 or all float64."""
    if c.dtype == np.float32:
        # The product is exact in float64.
        return _sum_to_odd(a.astype(np.float64) * b, c.astype(np.float64)).astype(np.float32)
    a, b, c = np.broadcast_arrays(a, b, c)
    product, product_error = _exact_product(a, b)
    total, total_error = _exact_sum(c, product)
    result = np.array(total + _sum_to_odd(total_error, product_error))
    rare = ~(_is_moderate(a) & _is_moderate(b) & (_is_moderate(c) | (c == 0)))
    result[rare] = list(map(_rational_fma, a[rare], b[rare], c[rare]))
    return result


def _is_moderate(x: Any) -> Any:
    """Whether error terms made from `x` can neither overflow nor underflow."""
    return (abs(x) > 1e-100) & (abs(x) < 1e100)


def _exact_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum, and what the rounding lost."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _exact_product(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded product, and what the rounding lost."""

    def halves(x: Any) -> tuple[Any, Any]:
        scaled = x * (2.0**27 + 1)
        high = scaled - (scaled - x)
        return high, x - high

    product, (a_high, a_low), (b_high, b_low) = a * b, halves(a), halves(b)
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _sum_to_odd(a: Any, b: Any) -> Any:
    """A sum whose last bit is set if it is inexact, so that a second rounding does no harm."""
    total, error = _exact_sum(a, b)
    nudge = np.isfinite(total) & (error != 0) & (total.view(np.int64) & 1 == 0)
    return np.where(nudge, np.nextafter(total, np.copysign(inf, error)), total)


def _rational_fma(a: float, b: float, c: float) -> float:
    if not (isfinite(a) and isfinite(b) and a and b):
        return a * b + c
    if not isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact)
    except OverflowError:
        return inf if exact > 0 else -inf
