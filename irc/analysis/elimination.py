"""Bounds for the loops of a nest in another order, by Fourier-Motzkin elimination."""

from __future__ import annotations

from collections.abc import Sequence

from irc.analysis.loops import largest, smallest
from irc.dialects.affine import ForOp
from irc.index import FloorDiv, Index

Bounds = tuple[list[Index], list[Index]]
"""Lower bounds, and upper bounds that are not reached."""


def bounds_in_order(loops: Sequence[ForOp]) -> dict[ForOp, Bounds] | None:
    """Bounds with which `loops`, outermost first, run the iterations that they run now.

    None if a bound uses one of the variables other than linearly or under one `floordiv`.
    """
    variables = [loop.variable for loop in loops]
    pending = []
    for loop in loops:
        position = Index.of(loop.variable)
        pending += [position - bound for bound in loop.lower]
        pending += [bound - position - 1 for bound in loop.upper]
    pending = [_without_floordiv(condition, variables) for condition in pending]
    found = {}
    for loop in reversed(loops):
        weights = [condition.stride(loop.variable) for condition in pending]
        if None in weights:
            return None
        # Each condition is weight * variable + rest >= 0.
        split = [
            (weight, condition - Index.of(loop.variable) * weight)
            for weight, condition in zip(weights, pending, strict=True)
            if weight is not None
        ]
        below = [(weight, rest) for weight, rest in split if weight > 0]
        above = [(-weight, rest) for weight, rest in split if weight < 0]
        found[loop] = (
            [(-rest).ceildiv(weight) for weight, rest in below],
            [rest // weight + 1 for weight, rest in above],
        )
        implied = (low * b + high * a for a, low in below for b, high in above)
        pending = [rest for weight, rest in split if not weight]
        pending = list(dict.fromkeys(pending + [c for c in implied if not c.is_constant]))
    return found


def pruned(bounds: Bounds) -> Bounds:
    """Without the bounds that the ranges of the outer loops make needless."""
    return largest(bounds[0]), smallest(bounds[1])


def _without_floordiv(condition: Index, variables: Sequence[object]) -> Index:
    """An equivalent condition. Both hold where they are not negative."""
    for atom, weight in condition.terms.items():
        varies = isinstance(atom, FloorDiv) and any(v in variables for v in atom.dividend.variables)
        if varies and abs(weight) == 1:
            rest = (condition - Index.of(atom) * weight) * atom.divisor
            if weight == 1:  # x // c + r >= 0 if and only if x + c*r >= 0
                return _without_floordiv(atom.dividend + rest, variables)
            return _without_floordiv(rest + (atom.divisor - 1) - atom.dividend, variables)
    return condition
