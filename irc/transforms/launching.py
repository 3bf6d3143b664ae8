"""Turning bound loops into launches, whose body is what one thread does."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import inf, prod

from xdsl.dialects.func import CallOp
from xdsl.ir import Block, Operation, SSAValue

from irc.analysis.bindings import (
    BLOCK_KINDS,
    THREAD_KINDS,
    geometry_of,
    holds_blocks,
    holds_threads,
    span_inside,
)
from irc.analysis.buffers import accesses_in, root_of, written_roots
from irc.analysis.launches import check_geometry, check_launch
from irc.analysis.loop_kinds import check_kind
from irc.analysis.loops import interval_of, most_trips, tidy
from irc.dialects import affine
from irc.dialects.affine import AllocOp, ForOp, IfOp, LoopKind, StageOp, TestOp
from irc.dialects.building import Builder, erase, error_at, ops_of, position_of
from irc.dialects.elements import scalar_constant
from irc.dialects.gpu import LOCAL, LaunchOp
from irc.dialects.scalars import SCALAR_OPS
from irc.index import Index
from irc.remarks import remark
from irc.transforms.barriers import place_barriers
from irc.transforms.editing import is_movable, only_if, substitute, unsure
from irc.transforms.privatizing import assign_spaces, give_owners_copies
from irc.transforms.thread_sums import merge_thread_sums

_ON_HOST = (CallOp, LaunchOp, affine.FromTensorOp, affine.ToTensorOp)


def lower_to_launches(block: Block) -> None:
    """Leaves the host its control flow. Work that is bound to nothing gets a single thread."""
    for op in list(block.ops):
        if isinstance(op, LaunchOp):
            continue
        is_grid = isinstance(op, ForOp) and op.kind.is_block
        if op.regions and not is_grid and (holds_blocks(op) or ops_of(op, *_ON_HOST)):
            for region in op.regions:
                lower_to_launches(region.block)
        elif any(access.WRITES or op.regions for access in accesses_in(op)):
            _launch(_with_operands(op))


def _with_operands(last: Operation) -> list[Operation]:
    """A statement, with the loads and the arithmetic just before it that only it uses.

    No barrier orders two blocks, so a grid cannot take a load of what it writes.
    """
    ops, racing = [last], written_roots(last) if holds_blocks(last) else set()
    while (op := ops[0].prev_op) and (_is_arithmetic(op) or isinstance(op, affine.LoadLike)):
        if isinstance(op, affine.LoadLike) and root_of(op.source) in racing:
            break
        users = (use.operation for result in op.results for use in result.uses)
        if not all(any(member.is_ancestor(user) for member in ops) for user in users):
            break
        ops.insert(0, op)
    return ops


def _is_arithmetic(op: Operation) -> bool:
    return op.name in SCALAR_OPS or (op.name.startswith("irc_vector.") and bool(op.results))


def _launch(ops: Sequence[Operation]) -> None:
    root = ops[-1]
    blocks, threads = geometry_of(root)
    check_geometry(root, blocks, threads)
    _check_grid(root)
    if prod([*blocks, *threads]) == 1 and (loops := ops_of(root, ForOp)):
        what = f"loop '{loops[0].label}' runs in a single thread of the GPU"
        remark(f"{what}, since nothing here is bound to more", position_of(loops[0]))
    for loop in ops_of(root, ForOp):  # After this, nothing could tell a race from what was meant.
        if loop.kind.gpu_axis:
            check_kind(loop, loop.kind)
    launch = Builder.before(ops[0], root.location).insert(LaunchOp(blocks, threads))
    Builder(launch.body.block, launch.location).move(ops)
    for_all = merge_thread_sums(launch)
    undecided = give_owners_copies(launch, but=for_all)
    rest = dict.fromkeys((*BLOCK_KINDS, *THREAD_KINDS), Index())
    for kinds, axes in ((BLOCK_KINDS, launch.blocks), (THREAD_KINDS, launch.threads)):
        pairs = zip(kinds, axes.items(), strict=False)
        rest |= {kind: Index.of(axis) for kind, (axis, count) in pairs if count > 1}
    place = _Place(rest, (), {*for_all, *undecided}, frozenset(launch.threads))
    _lower(launch.body.block.ops, place)
    assign_spaces(launch, undecided)
    place_barriers(launch)
    check_launch(launch)


def _check_grid(root: Operation) -> None:
    """Blocks cannot wait for each other, so nothing may come between two loops of them."""
    for loop in (loop for loop in ops_of(root, ForOp) if loop.kind.is_block):
        inner: Operation = loop
        while inner is not root and (outer := inner.parent_op()) is not None:
            if obstacle := _obstacle(outer, inner):
                reason = f"loops of blocks must be directly nested, but {obstacle} comes between"
                raise error_at(loop, f"cannot bind loop '{loop.label}' to {loop.kind}: {reason}")
            inner = outer


def _obstacle(outer: Operation, inner: Operation) -> str | None:
    if isinstance(outer, ForOp) and not outer.kind.is_block and outer.trip_count != 1:
        return f"loop '{outer.label}'"
    if isinstance(outer, IfOp):
        return "a condition"
    work = [op for op in outer.regions[0].block.ops if op is not inner and not _is_plain_value(op)]
    stages = (f"stage '{op.stage.data}'" for op in work if isinstance(op, StageOp))
    return next(stages, work[0].name) if work else None


def _is_plain_value(op: Operation) -> bool:
    return is_movable(op) and not isinstance(op, AllocOp)


@dataclass(frozen=True)
class _Place:
    """Where code stands among the bound loops."""

    rest: Mapping[LoopKind, Index]
    """Along each axis, the part of the index that the loops further in will count."""
    guards: tuple[Index, ...]
    """None of these is negative in a thread that has work here."""
    for_all: Container[Operation]
    """The ops that every thread runs, whether it has work or not."""
    threads: frozenset[SSAValue]

    def within(self, guards: Iterable[Index]) -> _Place:
        return replace(self, guards=(*self.guards, *guards))

    def differs(self, op: Operation) -> bool:
        return not self.threads.isdisjoint(op.operands)


def _lower(ops: Iterable[Operation], place: _Place) -> None:
    """Guards go around the statements, so that all threads reach every place between them."""

    def is_statement(op: Operation) -> bool:
        return op not in place.for_all and not holds_threads(op) and not holds_blocks(op)

    for is_work, run in [(key, list(run)) for key, run in groupby(ops, is_statement)]:
        if is_work:
            _guard(run, place)
        for op in () if is_work else run:
            if isinstance(op, ForOp) and op.kind.gpu_axis:
                _lower_loop(op, place)
            elif isinstance(op, ForOp) and place.differs(op) and most_trips(op) < inf:
                _lower(op.body.block.ops, place.within(_run_alike(op)))
            elif isinstance(op, IfOp) and (test := _plain_test(op)) and place.differs(test):
                _lower(_dissolve(op), place.within(test.indices))
            else:
                for region in op.regions:
                    _lower(region.block.ops, place)


def _lower_loop(loop: ForOp, place: _Place) -> None:
    rest, inner = place.rest[loop.kind], span_inside(loop, loop.kind)
    iteration = tidy(loop.lower[0] + rest // inner)
    guards = [end - iteration - 1 for end in loop.upper]
    substitute(loop.variable, iteration, Builder.at_start(loop.body.block, loop.location))
    inside = replace(place, rest={**place.rest, loop.kind: tidy(rest % inner)})
    _lower(_dissolve(loop), inside.within(guards))


def _run_alike(loop: ForOp) -> list[Index]:
    """Gives a loop the same bounds in every thread, and returns the tests that replace its own."""
    step, (low, high) = Index.of(loop.variable), interval_of(loop.variable)
    lower, upper = loop.lower, loop.upper
    if len(lower) == 1:
        iteration, count = lower[0] + step, most_trips(loop)
    elif high - low < inf:
        iteration, count = int(low) + step, high - low + 1
    else:
        return []
    loop.set_bounds([0], [max(0, int(count))])
    substitute(loop.variable, iteration, Builder.at_start(loop.body.block, loop.location))
    return [*(iteration - start for start in lower), *(end - iteration - 1 for end in upper)]


def _plain_test(branch: IfOp) -> TestOp | None:
    test = branch.condition.owner
    return test if isinstance(test, TestOp) and branch.otherwise.block.is_empty else None


def _dissolve(op: ForOp | IfOp) -> list[Operation]:
    body = list(op.regions[0].block.ops)
    Builder.before(op).move(body)
    erase(op)
    return body


def _guard(ops: Sequence[Operation], place: _Place) -> None:
    """One thread runs the statements. A value that others need is computed by each of them."""
    alone = [*place.guards, *(-rest for rest in place.rest.values())]
    users = (use.operation for op in ops for result in op.results for use in result.uses)
    block = ops[0].parent
    assert block is not None
    if {*map(block.find_ancestor_op_in_block, users)} <= {*ops}:
        only_if(alone, Builder.before(ops[0]), "active").move(ops)
        return
    for op in ops:
        if not op.results:
            only_if(alone, Builder.before(op), "active").move([op])
        elif isinstance(op, affine.LoadOp):
            _load_if(place.guards, op)
        elif isinstance(op, affine.LoadLike) and unsure(place.guards):
            raise error_at(op, "cannot pass a vector into a loop of threads at a ragged edge")


def _load_if(conditions: Sequence[Index], load: affine.LoadOp) -> None:
    if not unsure(conditions):
        return
    builder, type = Builder.before(load), load.result.type
    cell = builder.value(AllocOp(type, [], LOCAL), "loaded")
    builder.insert(affine.StoreOp(builder.value(scalar_constant(0, type)), cell, []))
    inside = only_if(conditions, builder, "active")
    load.result.replace_all_uses_with(builder.value(affine.LoadOp(cell, [])))
    inside.move([load])
    inside.insert(affine.StoreOp(load.result, cell, []))
