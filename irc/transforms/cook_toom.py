"""The arithmetic of Winograd's F(m, 3): m outputs of a 3-tap filter from m + 2 products.

The products evaluate polynomials at 0, at pairs of opposite points, and at infinity. The two
points of a pair share an even and an odd part, which nearly halves the additions.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import TypeVar

import numpy as np
from numpy.polynomial.polynomial import polyfromroots

from irc.dialects.elements import Array

T = TypeVar("T")
Combine = Callable[[Sequence[tuple[float, T]]], T]
"""Gives the sum of some values, each times a coefficient that is not zero."""

TAPS = 3
_PAIRS = {2: (1.0,), 4: (0.625, 1.5), 6: (1.0, 0.5, 2.0)}
"""Points near 1 and its reciprocal round least. Their powers are exact in f32."""
TILE_SIZES = tuple(_PAIRS)


@dataclass(frozen=True)
class CookToom:
    outputs: int

    @property
    def inputs(self) -> int:
        return self.outputs + TAPS - 1

    @property
    def _points(self) -> list[float]:
        return [0.0, *(sign * point for point in _PAIRS[self.outputs] for sign in (1, -1))]

    def filter_matrix(self) -> Array:
        """Takes the taps to the factors of the products."""
        points = self._points
        rows = [
            [point**tap / prod(point - p for p in points if p != point) for tap in range(TAPS)]
            for point in points
        ]
        return np.array([*rows, np.eye(TAPS)[-1]])

    def transform_inputs(self, values: Sequence[T], combine: Combine[T]) -> list[T]:
        def vanishing_at(roots: Sequence[float]) -> T:
            terms = zip(polyfromroots(roots), values, strict=False)
            return combine([(float(weight), value) for weight, value in terms if weight])

        factors = [vanishing_at(self._points[1:])]
        for point in _PAIRS[self.outputs]:
            others = [other for other in self._points if abs(other) != point]
            even, odd = vanishing_at([0.0, *others]), vanishing_at(others)
            factors += [combine([(1, even), (sign * point, odd)]) for sign in (1, -1)]
        return [*factors, vanishing_at(self._points)]

    def transform_products(self, values: Sequence[T], combine: Combine[T]) -> list[T]:
        at_zero, *paired, at_infinity = values
        parts = {
            point: [combine([(1, plus), (sign, minus)]) for sign in (1, -1)]
            for point, plus, minus in zip(
                _PAIRS[self.outputs], paired[::2], paired[1::2], strict=True
            )
        }
        sums = [
            [(point**power, halves[power % 2]) for point, halves in parts.items()]
            for power in range(self.outputs)
        ]
        sums[0].append((1, at_zero))
        sums[-1].append((1, at_infinity))
        return [combine(terms) for terms in sums]
