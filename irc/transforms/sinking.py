"""Moving an independent loop inwards, so that its iterations take turns statement by statement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from xdsl.dialects.builtin import StringAttr
from xdsl.dialects.cf import AssertOp
from xdsl.ir import Block, Operation, SSAValue

from irc.analysis.buffers import accesses_in, root_of, space_of, written_roots
from irc.analysis.loops import (
    captured_by,
    interval_of,
    is_inside,
    most_trips,
)
from irc.analysis.polyhedra import Instance, any_of, solve
from irc.dialects.accel import engines_in
from irc.dialects.affine import AllocOp, ForOp, LoopKind, StageOp
from irc.dialects.building import Builder, erase, error_at, ops_in, ops_of
from irc.dialects.elements import element_of, shape_of
from irc.dialects.indexed import AccessOp
from irc.index import Index
from irc.transforms.editing import fresh_loop


def sink(loop: ForOp, enters: Callable[[Operation], bool], heir: Operation | None = None) -> None:
    """Gives each statement of `loop` a copy of the loop, inside the loops and stages it `enters`.

    A buffer that `loop` allocates gains a dimension for it. What is the same in every virtual
    thread runs once, unless engines run it: theirs overlap only on buffers of their own.
    The copy inside `heir` keeps the loop's name.
    """
    refusal = f"cannot move loop '{loop.label}' inwards"
    if not loop.kind.is_independent or most_trips(loop) == float("inf"):
        raise error_at(loop, f"{refusal}: its iterations must be independent, and bounded")
    allocs = [op for op in ops_of(loop, AllocOp) if is_expandable(op)]
    own = {alloc.result for alloc in allocs}
    for alloc in reversed(allocs):
        if alloc.parent and alloc.prev_op:
            Builder.at_start(alloc.parent, alloc.location).move([alloc])
    varying = {loop.variable, *written_roots(loop)}
    if _may_be_empty(loop):  # Then nothing may leave it that touches memory, or can fail.
        varying |= {root_of(access.source) for access in accesses_in(loop)}
        varying |= {check.arg for check in ops_of(loop, AssertOp)}
    elif loop.kind is LoopKind.VIRTUAL and not engines_in(loop):
        varying -= own
    while True:
        statements = _in_turns(_statements(loop.body.block, varying, enters))
        written = {root for ops in statements for op in ops for root in written_roots(op)}
        if written <= varying:
            break
        varying |= written

    wrapped = {nested for ops in statements for op in ops for nested in ops_in(op)}
    for alloc in allocs:
        if alloc.result in varying and alloc not in wrapped:
            expand(alloc, [loop], Builder.before(alloc))
    copies = [_wrap(statement, loop) for statement in statements]
    Builder.before(loop).move(loop.body.block.ops)
    erase(loop)
    for copy in sorted(copies, key=lambda copy: not (heir and is_inside(copy, heir))):
        copy.loop_name = StringAttr(fresh_loop(loop.label, copy))


def expand(alloc: AllocOp, loops: Sequence[ForOp], builder: Builder) -> AllocOp:
    """Moves an allocation to `builder`, with a first dimension for each of the loops it leaves."""
    return expand_by(alloc, {_offset(loop): _reach(loop) for loop in loops}, builder)


def expand_by(alloc: AllocOp, dims: dict[Index, int], builder: Builder) -> AllocOp:
    """The same, given the subscript and the size of each new dimension."""
    old = alloc.result
    if not is_expandable(alloc):
        raise error_at(alloc, "cannot copy this buffer: it has a run-time size or a view")
    shape = [*dims.values(), *shape_of(old.type)]
    new = AllocOp(element_of(old.type), shape, space_of(old))
    new.location = alloc.location
    builder.value(new, old.name_hint)
    for access in [use.operation for use in old.uses]:
        assert isinstance(access, AccessOp)
        access.retarget(new.result, [*dims, *access.indices])
    erase(alloc)
    return new


def is_expandable(alloc: AllocOp) -> bool:
    users = (use.operation for use in alloc.result.uses)
    return not alloc.operands and all(isinstance(user, AccessOp) for user in users)


def _offset(loop: ForOp) -> Index:
    start = loop.lower[0] if len(loop.lower) == 1 else int(interval_of(loop.variable).low)
    return Index.of(loop.variable) - start


def _reach(loop: ForOp) -> int:
    low, high = interval_of(loop.variable)
    return max(1, int(most_trips(loop) if len(loop.lower) == 1 else high - low + 1))


def _statements(
    block: Block, varying: set[SSAValue], enters: Callable[[Operation], bool]
) -> Iterator[list[Operation]]:
    """The shortest runs of ops that use something `varying`, and pass no value on to others."""

    def varies(values: Iterable[SSAValue]) -> bool:
        return not varying.isdisjoint(map(root_of, values))

    statement: list[Operation] = []
    awaited: set[Operation | None] = set()
    for op in block.ops:
        is_fixed_buffer = isinstance(op, AllocOp) and not is_expandable(op)
        if not statement and not is_fixed_buffer and not varies(captured_by(op)):
            continue
        is_container = isinstance(op, ForOp | StageOp) and not varies(op.operands)
        if not statement and is_container and enters(op):
            yield from _statements(op.regions[0].block, varying, enters)
            continue
        statement.append(op)
        users = (use.operation for result in op.results for use in result.uses)
        awaited = (awaited | {*map(block.find_ancestor_op_in_block, users)}) - {op}
        if not awaited:
            yield statement
            statement = []


def _in_turns(statements: Iterable[list[Operation]]) -> list[list[Operation]]:
    """An engine does all that it can for one thread before it turns to the next."""
    turns: list[list[Operation]] = []
    for statement in statements:
        first, engines = statement[0], engines_in(statement[0])
        if (
            turns
            and turns[-1][-1] is first.prev_op
            and engines
            and engines == engines_in(turns[-1][-1])
        ):
            turns[-1] += statement
        else:
            turns.append(statement)
    return turns


def _wrap(statement: Sequence[Operation], loop: ForOp) -> ForOp:
    copy = Builder.before(statement[0]).insert(ForOp("_", loop.lower, loop.upper, loop.kind))
    Builder(copy.body.block, copy.location).move(statement)
    loop.variable.replace_uses_with_if(copy.variable, lambda use: is_inside(use.operation, copy))
    return copy


def _may_be_empty(loop: ForOp) -> bool:
    is_empty = any_of(lower - upper for lower in loop.lower for upper in loop.upper)
    return solve(Instance(loop).domain, is_empty) is not None
