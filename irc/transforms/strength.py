"""Cheaper forms of the scalar ops that have a constant operand, or one that a row shares."""

from __future__ import annotations

from collections.abc import Callable
from math import frexp, isnan

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Operation, SSAValue

from irc.backends.reference.scalars import scalar_function, signed
from irc.dialects.building import Builder, ops_of, replace
from irc.dialects.elements import (
    ELEMENT_TYPES,
    Array,
    constant_of,
    dtype_of,
    is_float,
    scalar_constant,
)
from irc.dialects.functions import is_strict
from irc.dialects.scalars import SCALAR_OPS, predicate_of, scalar_op
from irc.dialects.tensor import ComputeOp, ReadOp
from irc.dialects.terms import Term
from irc.transforms.editing import body_of, remove_dead_ops

_LARGEST_EXPONENT = 8
"""Each product adds half an ulp."""
_SHORTEST_ROW = 64
"""A shorter one has too few divisions to pay for the scaling."""
_ROUNDINGS = {
    *("math.floor", "math.ceil", "math.trunc", "math.round", "math.roundeven"),
    *("arith.fptosi", "arith.fptoui"),
}
_FARTHEST_CONSTANT = 6
"""How many conversions and broadcasts a constant is followed through."""


def reduce_strength(scope: Operation) -> None:
    """In a strict function, only what gives the same bits is done."""
    exact = _before_steps(scope)
    for op in [op for op in scope.walk() if op.name in _RULES]:
        is_scalar = all(type in ELEMENT_TYPES for type in op.result_types)
        fast = not is_strict(op) and exact.isdisjoint(op.results)
        if is_scalar and (cheaper := _RULES[op.name](op, fast)) is not None:
            replace(op, [cheaper.value])
    remove_dead_ops(scope)


def share_reciprocals(scope: Operation) -> None:
    """x / y = x * (1 / (y * s)) * s, where y is the same along a row, so that a row divides once.

    The power of two s keeps the reciprocal a normal number, however small or large y is.
    """
    exact = _before_steps(scope)
    for compute in [] if is_strict(scope) else ops_of(scope, ComputeOp):
        varying: set[SSAValue] = set(compute.axes[-1:])
        if not varying or 0 <= compute.extents[-1] < _SHORTEST_ROW:
            continue
        for op in body_of(compute):
            if op.regions or not varying.isdisjoint(op.operands):
                varying.update(op.results)
        for op in (op for op in body_of(compute) if isinstance(op, arith.DivfOp)):
            x, y = (_term(op, value) for value in op.operands)
            is_shared = x.value in varying and y.value not in varying and _constant(y.value) is None
            if is_shared and x.element in (f32, f64) and op.result not in exact:
                size, limits = y.apply("math.absf"), np.finfo(dtype_of(x.element))
                least = float(limits.smallest_normal)
                scale = y.like(1.0).unless(size.compare("olt", least), 2.0**limits.nmant)
                scale = scale.unless(size.compare("ogt", 1 / least), 0.25)
                replace(op, [(x * (y.like(1.0) / (y * scale)) * scale).value])


def restore_extremes(scope: Operation) -> None:
    """The reverse of `_extreme`, for a machine that has a maximum and a minimum but no choice."""
    for op in ops_of(scope, arith.SelectOp):
        test, (_, bound, x) = op.cond.owner, op.operands
        if not isinstance(test, arith.CmpfOp) or not _is_bound(bound, not is_strict(op)):
            continue
        name = {"olt": "arith.maximumf", "ogt": "arith.minimumf"}.get(predicate_of(test) or "")
        if name and test.lhs is x and _are_equal(test.rhs, bound):
            replace(op, [Builder.before(op).value(scalar_op(name, [x, bound]))])
    remove_dead_ops(scope)


def fold_conversions(scope: Operation) -> None:
    """Makes a constant of each op on one constant."""
    for op in [op for op in scope.walk() if op.name in SCALAR_OPS and len(op.operands) == 1]:
        (result,) = op.results
        if result.type in ELEMENT_TYPES and (known := _constant(result)) is not None:
            replace(op, [Builder.before(op).value(scalar_constant(known.item(), result.type))])
    remove_dead_ops(scope)


def _before_steps(scope: Operation) -> set[SSAValue]:
    """What leads to one with no reduction between, so its last bit counts: 41 * (1/41) < 1."""
    found: set[SSAValue] = set()
    for op in scope.walk(reverse=True):
        if isinstance(op, ComputeOp):
            found.update(op.yielded[result.index] for result in op.results if result in found)
        elif _is_step(op) or not (op.regions or found.isdisjoint(op.results)):
            found.update(op.operands)
    return found


def _is_step(op: Operation) -> bool:
    """Whether `op` rounds to an integer, or compares with a threshold other than to clip."""
    if not isinstance(op, arith.CmpfOp):
        return op.name in _ROUNDINGS
    if any((known := _constant(side)) is not None and known == 0 for side in op.operands):
        return False

    def clips(user: Operation) -> bool:
        return isinstance(user, arith.SelectOp) and all(
            any(side is arm or _are_equal(side, arm) for arm in (user.lhs, user.rhs))
            for side in op.operands
        )

    return not all(clips(use.operation) for use in op.result.uses)


def _power(op: Operation, fast: bool) -> Term | None:
    """x**3 = x * x * x. In half precision, every product would round too much."""
    x, known = _term(op, op.operands[0]), _constant(op.operands[1])
    longest = _LARGEST_EXPONENT if fast and x.element in (f32, f64) else 2
    if known is None or (exponent := float(signed(known))) not in (-1, *range(1, longest + 1)):
        return None
    if exponent == -1:
        return x.like(1.0) / x
    result = x
    for bit in f"{int(exponent):b}"[1:]:
        result = result * result * x if bit == "1" else result * result
    return result


def _quotient(op: Operation, fast: bool) -> Term | None:
    """x / c = x * (1 / c), if that is a normal number. For a power of two it is exact."""
    x, known = _term(op, op.operands[0]), _constant(op.operands[1])
    if known is None or x.element not in (f32, f64) or not (divisor := float(known)):
        return None
    limits = np.finfo(dtype_of(x.element))
    is_normal = float(limits.smallest_normal) <= abs(1 / divisor) <= float(limits.max)
    return x * (1 / divisor) if is_normal and (fast or abs(frexp(divisor)[0]) == 0.5) else None


def _extreme(op: Operation, fast: bool) -> Term | None:
    """maximumf(x, c) = x < c ? c : x."""
    for x, bound in (op.operands, op.operands[::-1]):
        if _is_bound(bound, fast):
            clip = Term.at_least if op.name == "arith.maximumf" else Term.at_most
            return clip(_term(op, x), _term(op, bound))
    return None


def _choice(op: Operation, fast: bool) -> Term | None:
    """x > c or NaN ? x : c = x < c ? c : x, which is how PyTorch's ReLU becomes one instruction."""
    condition, x, bound = op.operands
    if not isinstance(test := condition.owner, arith.CmpfOp):
        return None
    predicate = predicate_of(test) or ""
    if test.lhs is bound:
        x, bound, predicate = bound, x, _NEGATED.get(predicate, "")
    if test.lhs is not x or not _is_bound(bound, fast) or not _are_equal(test.rhs, bound):
        return None
    clip = {"ugt": Term.at_least, "ult": Term.at_most}.get(predicate)
    return clip(_term(op, x), _term(op, bound)) if clip else None


def _is_bound(value: SSAValue, fast: bool) -> bool:
    """At a bound of zero, the forms differ in the sign of a zero."""
    known = _constant(value)
    if known is None or not is_float(value.type):
        return False
    return not isnan(bound := float(known)) and (fast or bound != 0)


def _are_equal(a: SSAValue, b: SSAValue) -> bool:
    first, second = _constant(a), _constant(b)
    return first is not None and second is not None and float(first) == float(second)


def _term(op: Operation, value: SSAValue) -> Term:
    return Term(Builder.before(op), value)


def _constant(value: SSAValue, reach: int = _FARTHEST_CONSTANT) -> Array | None:
    """What a scalar always is, or what every element of a tensor is."""
    op = value.owner
    if (known := constant_of(value)) is not None:
        is_uniform = known.size == 1 or (known.size > 1 and not any(known.strides))
        return np.asarray(known.flat[0]) if is_uniform else None
    if not reach or not isinstance(op, Operation):
        return None
    if isinstance(op, ReadOp) and op.fallback is None:
        return _constant(op.tensor, reach - 1)
    if isinstance(op, ComputeOp):
        return _constant(op.yielded[op.results.index(value)], reach - 1)
    if op.name in SCALAR_OPS and len(op.operands) == 1 and value.type in ELEMENT_TYPES:
        operand = _constant(op.operands[0], reach - 1)
        with np.errstate(all="ignore"):
            return operand if operand is None else scalar_function(op.name, value.type)(operand)
    return None


_NEGATED = {"ole": "ugt", "oge": "ult"}
_RULES: dict[str, Callable[[Operation, bool], Term | None]] = {
    "math.powf": _power,
    "math.fpowi": _power,
    "arith.divf": _quotient,
    "arith.maximumf": _extreme,
    "arith.minimumf": _extreme,
    "arith.select": _choice,
}
