"""Replaces the bounds checks in a nest with exact checks before it.

isl finds the values of the symbols for which some iteration leaves its buffer. Asserting that they
do not occur makes the access provably safe, however the loops are later transformed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from irc.analysis.bounds import inside_conditions, is_affine, is_static, overrun, verify_bounds
from irc.analysis.loops import ancestors, is_defined_in
from irc.analysis.polyhedra import Instance, all_of, cases_of
from irc.analysis.sizes import (
    bounds_of,
    describe,
    describe_condition,
    is_counter,
    is_size,
    symbol_range,
    symbols_around,
)
from irc.dialects.affine import ForOp, IfOp, StageOp
from irc.dialects.building import Builder
from irc.dialects.indexed import AccessOp, IndexedOp
from irc.dialects.tensor import ComputeOp
from irc.frontends.upstream.requirements import require
from irc.index import Division, Index
from irc.limits import MAX_SYMBOL, MAX_VECTOR_ELEMENTS

_MOST_CASES = 8
"""The ways in which one subscript can overrun. With more, it is checked where it stands."""

_INFALLIBLE = (
    arith.ConstantOp,
    *(arith.IndexCastOp, arith.ExtSIOp, arith.ExtUIOp),
    *(arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.MinSIOp, arith.MaxSIOp),
)


def hoist_checks(accesses: list[AccessOp]) -> None:
    for access in accesses:
        verify_bounds(access)  # The verifier would take it for a fault of the import.
        if access.fallback is None and is_affine(access) and not is_static(access):
            conditions, nest = inside_conditions(access), _nest_around(access)
            if conditions and nest is not None:
                _hoist(access, conditions, nest)


def _nest_around(access: AccessOp) -> Operation | None:
    """The outermost stage or computation, unless a loop repeats it."""
    around = [op for op in ancestors(access) if isinstance(op, StageOp | ComputeOp | ForOp)]
    return around[-1] if around and not isinstance(around[-1], ForOp) else None


def _hoist(access: AccessOp, conditions: list[Index], nest: Operation) -> None:
    symbols = symbols_around(access)
    if not all(_is_invariant(symbol, nest) for symbol in symbols):
        return
    if max(map(_magnitude, [*conditions, *_deciders(access)])) >= 1 << 62:
        return
    for symbol in symbols:
        _lift(symbol, nest)
        # What is proved of the integers holds of 64-bit indices only as long as nothing wraps.
        if not symbol_range(symbol).within(-MAX_SYMBOL, MAX_SYMBOL):
            value = Index.of(symbol)
            message = f"{describe(value)} must be from {-MAX_SYMBOL} to {MAX_SYMBOL}"
            require(nest, [(value + MAX_SYMBOL, MAX_SYMBOL - value)], message, access)
    if overrun(access) is None:
        return
    iterations, given = Instance(access).iterations, all_of(map(Index.of, filter(is_size, symbols)))
    for condition in conditions:
        cases = cases_of(all_of([iterations, -1 - condition]), symbols, given)
        for case in cases if len(cases) <= _MOST_CASES else ():
            # The longest way out is the one that a user most likely meant to take.
            ways = sorted((-1 - index for index in case), key=_length, reverse=True)
            needs = f": it needs {' or '.join(map(describe_condition, ways))}" if ways else ""
            message = f"this access is outside {access.source.type}{needs}"
            require(nest, [(way,) for way in ways or [Index.of(-1)]], message, access)


def _length(index: Index) -> tuple[int, int]:
    return len(index.terms), abs(index.constant)


def _is_invariant(symbol: Any, nest: Operation, depth: int = 8) -> bool:
    """Whether `symbol` is defined before `nest`, or by a few ops that could run there."""
    if not isinstance(symbol, SSAValue):
        return False
    if not is_defined_in(symbol, nest):
        return True
    op = symbol.owner
    if not depth or not isinstance(op, _INFALLIBLE):
        return False
    return all(_is_invariant(operand, nest, depth - 1) for operand in op.operands)


def _lift(symbol: SSAValue, nest: Operation) -> None:
    if is_defined_in(symbol, nest) and isinstance(op := symbol.owner, Operation):
        for operand in op.operands:
            _lift(operand, nest)
        Builder.before(nest).move([op])


def _deciders(access: AccessOp) -> Iterator[Index]:
    """The bounds and the tests that decide whether `access` runs."""
    for outer in ancestors(access):
        decider = outer.condition.owner if isinstance(outer, IfOp) else outer
        if isinstance(decider, IndexedOp):
            yield from decider.indices


def _magnitude(index: Index) -> int:
    """A bound on every number that arises while `index` is evaluated."""

    def of_atom(atom: Any) -> int:
        if isinstance(atom, Division):
            return _magnitude(atom.dividend)
        if not is_counter(atom):
            return MAX_SYMBOL
        if not isinstance(atom, SSAValue):
            return MAX_VECTOR_ELEMENTS
        return max(_magnitude(bound) for side in bounds_of(atom) for bound in side)

    return abs(index.constant) + sum(abs(w) * of_atom(atom) for atom, w in index.terms.items())
