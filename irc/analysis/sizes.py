"""Sizes as index expressions, and what a function has asserted about them.

A counter is a loop's variable, an axis, a lane, or the index of a block or a thread. Any other
variable of an expression is a symbol.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.cf import AssertOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from irc.analysis.loops import ancestors, owner_of
from irc.dialects.affine import DimOp, ForOp, IfOp, TestOp
from irc.dialects.elements import ELEMENT_TYPES, dtype_of, is_dynamic
from irc.dialects.gpu import LaunchOp
from irc.dialects.indexed import AccessOp, IndexedOp, Lane
from irc.dialects.sizes import Dimension
from irc.dialects.sizes import sizes_of as sizes_of
from irc.dialects.tensor import AxesOp
from irc.index import Index, Interval
from irc.limits import MAX_BUFFER_BYTES

Fact = list[tuple[Index, ...]]
"""Alternatives, in one of which no expression is negative."""


def is_counter(variable: object) -> bool:
    if not isinstance(variable, BlockArgument):
        return isinstance(variable, Lane)
    owner = owner_of(variable)
    is_axis = isinstance(owner, AxesOp) and variable in owner.axes
    return is_axis or isinstance(owner, ForOp | LaunchOp)


def is_size(variable: object) -> bool:
    """Whether `variable` is the size of a dimension, and so is not negative."""
    is_dim = isinstance(variable, SSAValue) and isinstance(variable.owner, DimOp)
    return is_dim or isinstance(variable, Dimension)


def symbol_range(symbol: object) -> Interval:
    """The values that a symbol can have by its origin."""
    if is_size(symbol):
        return Interval(0, MAX_BUFFER_BYTES)
    cast = symbol.owner if isinstance(symbol, SSAValue) else None
    if isinstance(cast, arith.IndexCastOp) and cast.input.type in ELEMENT_TYPES:
        half = 1 << (8 * dtype_of(cast.input.type).itemsize - 1)
        return Interval(-half, half - 1)
    return Interval()


def describe(index: Index) -> str:
    """An expression in the terms of the function's caller, such as `arg0.shape[1] - arg2`."""
    return index.format(_name_of)


def describe_condition(non_negative: Index) -> str:
    larger = Index({atom: weight for atom, weight in non_negative.terms.items() if weight > 0})
    if larger == non_negative - non_negative.constant:
        return f"{describe(larger)} >= {-non_negative.constant}"
    larger += max(non_negative.constant, 0) if larger.terms else non_negative.constant
    return f"{describe(larger - non_negative)} <= {describe(larger)}"


def _name_of(value: SSAValue | Dimension) -> str:
    if isinstance(value, Dimension):
        return f"{_name_of(value.source)}.shape[{value.number}]"
    match owner := value.owner:
        case DimOp():
            return _name_of(Dimension(owner.source, owner.dimension))
        case arith.IndexCastOp() if isinstance(owner.input, BlockArgument):
            return _name_of(owner.input)
    if isinstance(value, BlockArgument) and isinstance(owner_of(value), FuncOp):
        return f"arg{value.index}"
    if value.name_hint is None and isinstance(owner, Operation):
        return f"the result of {owner.name}"
    return f"%{value.name_hint}"


def bounds_of(counter: SSAValue) -> tuple[Sequence[Index], Sequence[Index]]:
    """The lower and the upper bounds of a loop's variable or an axis."""
    owner = owner_of(counter)
    if isinstance(owner, ForOp):
        return owner.lower, owner.upper
    assert isinstance(owner, AxesOp | LaunchOp) and isinstance(counter, BlockArgument)
    if isinstance(owner, LaunchOp):
        return [Index()], [Index.of(owner.counts[counter.index])]
    return [Index()], [owner.sizes[counter.index]]


def symbols_around(op: Operation) -> list[Any]:
    """The symbols that decide when `op` runs and, for an access, whether it is in bounds."""
    found: list[Any] = []
    for each in (op, *ancestors(op)):
        decider = each.condition.owner if isinstance(each, IfOp) else each
        if isinstance(decider, IndexedOp):
            found += decider.operands[decider.FIXED_OPERANDS :]
        elif isinstance(decider, AxesOp) and decider.size_operands:
            found += (variable for size in decider.sizes for variable in size.variables)
    if isinstance(op, AccessOp) and is_dynamic(op.source.type):
        found += (variable for size in sizes_of(op.source) for variable in size.variables)
    return [variable for variable in dict.fromkeys(found) if not is_counter(variable)]


def facts_before(op: Operation) -> list[Fact]:
    """What the assertions that have passed by the time `op` runs say about indices."""
    facts = []
    for outer in (op, *ancestors(op)):
        if isinstance(outer, FuncOp):
            break
        earlier = outer.prev_op
        while earlier is not None:
            if isinstance(earlier, AssertOp) and (tests := asserted_tests(earlier)):
                facts.append([test.indices for test in tests])
            earlier = earlier.prev_op
    return facts


def asserted_tests(assertion: AssertOp) -> list[TestOp]:
    """The index tests of which `assertion` wants one to hold, if it says nothing else."""
    alternatives = [value.owner for value in _alternatives(assertion.arg)]
    tests = [op for op in alternatives if isinstance(op, TestOp)]
    return tests if len(tests) == len(alternatives) else []


def is_asserted(op: Operation) -> bool:
    """Whether an assertion takes the result of `op`, by itself or as an alternative.

    Such a test is evaluated without wrapping, so that what it says is true of the integers.
    """
    users = (use.operation for use in op.results[0].uses)
    return any(
        isinstance(user, AssertOp) or (isinstance(user, arith.OrIOp) and is_asserted(user))
        for user in users
    )


def _alternatives(condition: SSAValue) -> Iterator[SSAValue]:
    pending, seen = [condition], set[SSAValue]()
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        if isinstance(value.owner, arith.OrIOp):
            pending += reversed(value.owner.operands)
        else:
            yield value
