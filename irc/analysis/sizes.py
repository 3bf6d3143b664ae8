"""Sizes as index expressions, and what a function has asserted about them.

A counter is a loop's variable, an axis or a lane. Any other variable of an expression is a symbol.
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
from irc.dialects.elements import is_dynamic
from irc.dialects.indexed import AccessOp, IndexedOp, Lane
from irc.dialects.sizes import Dimension
from irc.dialects.sizes import sizes_of as sizes_of
from irc.dialects.tensor import AxesOp
from irc.index import Index

Fact = list[tuple[Index, ...]]
"""Alternatives, in one of which no expression is negative."""


def is_counter(variable: object) -> bool:
    if not isinstance(variable, BlockArgument):
        return isinstance(variable, Lane)
    owner = owner_of(variable)
    return isinstance(owner, ForOp) or (isinstance(owner, AxesOp) and variable in owner.axes)


def is_size(variable: object) -> bool:
    """Whether `variable` is the size of a dimension, and so is not negative."""
    is_dim = isinstance(variable, SSAValue) and isinstance(variable.owner, DimOp)
    return is_dim or isinstance(variable, Dimension)


def bounds_of(counter: SSAValue) -> tuple[Sequence[Index], Sequence[Index]]:
    """The lower and the upper bounds of a loop's variable or an axis."""
    owner = owner_of(counter)
    if isinstance(owner, ForOp):
        return owner.lower, owner.upper
    assert isinstance(owner, AxesOp) and isinstance(counter, BlockArgument)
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
