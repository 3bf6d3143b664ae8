"""The box of elements that one iteration of a loop touches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import gcd, inf

from irc.analysis.loops import (
    interval_of,
    is_at_most,
    is_defined_in,
    loops_around,
    smallest,
    tidy,
)
from irc.analysis.sizes import sizes_of
from irc.dialects.affine import ForOp, StoreOp
from irc.dialects.indexed import AccessOp, Lane
from irc.index import Division, FloorDiv, Index, Mod


@dataclass(frozen=True)
class Span:
    """The subscripts from `start` to just under the smallest of `ends`."""

    start: Index
    ends: tuple[Index, ...]

    @property
    def lengths(self) -> list[Index]:
        """Expressions whose minimum is the number of subscripts."""
        return smallest(end - self.start for end in self.ends)

    @property
    def size(self) -> float:
        """The most subscripts that the span ever holds."""
        return max(0, min(length.interval(interval_of).high for length in self.lengths))


def footprint(accesses: Sequence[AccessOp], loop: ForOp) -> list[Span]:
    """A span for each dimension, which holds all that `accesses` touch in one iteration.

    The accesses are inside `loop` and go through one buffer. Spans may use the variables of `loop`
    and of the loops around it. They stay inside the buffer, but for the start of a padded read.
    """
    sizes = sizes_of(accesses[0].source)
    return [_span(accesses, dim, size, loop) for dim, size in enumerate(sizes)]


def reach_of(accesses: Sequence[AccessOp], loop: ForOp) -> list[Span] | None:
    """The footprint with what padded reads ask for outside the buffer, if that has a limit."""
    box = []
    for dim in range(len(accesses[0].indices)):
        ends = tuple(smallest(bound + 1 for bound in _common_bounds(accesses, dim, loop, 1)))
        spans = [Span(-bound, ends) for bound in _common_bounds(accesses, dim, loop, -1) if ends]
        if not (spans := [span for span in spans if span.size < inf]):
            return None
        box.append(min(spans, key=lambda span: span.size))
    return box


def patch_of(accesses: Sequence[AccessOp]) -> list[int]:
    """How many elements along each dimension one iteration stores. Mostly that is one."""
    only_stores = all(isinstance(access, StoreOp) for access in accesses)
    subscripts = zip(*(access.indices for access in accesses), strict=False)
    steps = (gcd(*(w for index in each for w in index.terms.values())) for each in subscripts)
    return [max(step, 1) if only_stores else 1 for step in steps]


def upper_bounds(index: Index, loops: Sequence[ForOp]) -> list[Index]:
    """Expressions that `index` never exceeds while `loops` run, free of their variables."""
    bounds = [tidy(index)]
    for loop in reversed(loops):
        if any(loop.variable in bound.variables for bound in bounds):
            bounds = smallest(new for bound in bounds for new in _without(bound, loop))
    return bounds


def common_bounds(each: Sequence[Sequence[Index]]) -> list[Index]:
    """Given upper bounds on each of some values, those that are known to hold for all."""
    return [
        bound
        for bound in dict.fromkeys(bound for bounds in each for bound in bounds)
        if all(any(is_at_most(own, bound) for own in bounds) for bounds in each)
    ]


def _without(index: Index, loop: ForOp) -> list[Index]:
    """Bounds each term that varies with `loop` from above."""
    choices: list[list[Index]] = []
    for atom, weight in index.terms.items():
        if atom is loop.variable:
            extremes = [bound - 1 for bound in loop.upper] if weight > 0 else list(loop.lower)
        elif not isinstance(atom, Division) or loop.variable not in atom.dividend.variables:
            extremes = [Index.of(atom)]
        elif isinstance(atom, Mod):
            extremes = [Index.of(atom.divisor - 1 if weight > 0 else 0)]
        else:
            assert isinstance(atom, FloorDiv)
            sign = 1 if weight > 0 else -1
            extremes = [(e * sign) // atom.divisor for e in _without(atom.dividend * sign, loop)]
        choices.append([extreme * weight for extreme in extremes])
    return [Index.sum(terms, index.constant) for terms in product(*choices)]


def _span(accesses: Sequence[AccessOp], dim: int, size: Index, loop: ForOp) -> Span:
    above, below = (_common_bounds(accesses, dim, loop, sign) for sign in (1, -1))
    ends = tuple(smallest([*(bound + 1 for bound in above), size]))
    padded = any(access.fallback is not None for access in accesses)
    starts = [-bound for bound in below if padded or is_at_most(bound, Index.of(0))]
    spans = [Span(start, ends) for start in (Index.of(0), *starts)]
    return min(spans, key=lambda span: span.size)


def _common_bounds(accesses: Sequence[AccessOp], dim: int, loop: ForOp, sign: int) -> list[Index]:
    """Upper bounds on the subscript times `sign` that hold for every access."""
    distinct = {(a.indices[dim], a.parent): a for a in accesses}.values()
    each = [upper_bounds(a.indices[dim] * sign, loops_around(a, loop)) for a in distinct]
    return [b for b in common_bounds(each) if all(_is_fixed(v, loop) for v in b.variables)]


def _is_fixed(variable: object, loop: ForOp) -> bool:
    """Whether `variable` keeps one value through an iteration of `loop`."""
    if variable is loop.variable:
        return True
    return not isinstance(variable, Lane) and not is_defined_in(variable, loop)
