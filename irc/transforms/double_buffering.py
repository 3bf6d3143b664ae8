"""Filling a buffer for the next iteration of a loop while this one uses another."""

from __future__ import annotations

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue

from irc.analysis.bindings import holds_threads
from irc.analysis.buffers import accesses_in, is_buffer, root_of, written_roots
from irc.analysis.dependences import require_known_effects
from irc.analysis.effects import may_fail
from irc.analysis.loops import captured_by, is_defined_in, is_inside, loops_around
from irc.dialects.affine import AllocOp, ForOp, IndexOp, LoadOp, StageOp, StoreOp
from irc.dialects.building import Builder, error_at
from irc.dialects.gpu import LOCAL
from irc.index import Index
from irc.transforms.editing import fold_index, fresh_stage, only_if, remove_dead_ops
from irc.transforms.loops import require_serial
from irc.transforms.reindexing import extent_of
from irc.transforms.sinking import expand_by, is_expandable


def double_buffer(stage: StageOp) -> None:
    """Runs `stage` one iteration ahead of the loop that holds it, into the other of two buffers.

    `NAME.first` runs before the loop. Threads wait for a load only when they store what it gave,
    so theirs is cut in two: `NAME.ahead` loads into registers, and the stage stores them last.
    """
    loop, allocs = _checked(stage)
    (start,), step = loop.lower, Index.of(loop.variable)
    for alloc in allocs:
        expand_by(alloc, {(step - start) % 2: 2}, Builder.before(loop))

    runs = [end - start - 1 for end in loop.upper]
    first = only_if(runs, Builder.before(loop)).insert(stage.clone())
    first.stage = StringAttr(fresh_stage(f"{stage.stage.data}.first", loop))
    _run_at(first, loop, start)
    _run_at(stage, loop, step + 1)
    has_next = [end - step - 2 for end in loop.upper]
    stores = [access for access in accesses_in(stage) if access.WRITES]
    if holds_threads(stage) and len(stores) == 1 and isinstance(stores[0], StoreOp):
        _load_ahead(stage, stores[0], has_next)
        only_if(has_next, Builder(loop.body.block, stage.location), "more").move([stage])
    else:
        only_if(has_next, Builder.before(stage), "more").move([stage])


def _checked(stage: StageOp) -> tuple[ForOp, list[AllocOp]]:
    refusal, loop = f"cannot double-buffer '{stage.stage.data}'", stage.parent_op()
    if not isinstance(loop, ForOp) or len(loop.lower) > 1:
        raise error_at(stage, f"{refusal}: it must stand directly in a loop that has one start")
    require_serial([loop], refusal)
    require_known_effects(loop)
    outputs = list(dict.fromkeys(root_of(a.source) for a in accesses_in(stage) if a.WRITES))
    outputs = [buffer for buffer in outputs if not is_defined_in(buffer, stage)]
    allocs = [op for op in loop.body.block.ops if isinstance(op, AllocOp) and op.result in outputs]
    if not allocs or len(allocs) < len(outputs) or not all(map(is_expandable, allocs)):
        raise error_at(stage, f"{refusal}: it must fill buffers that loop '{loop.label}' allocates")
    for access in (a for a in accesses_in(loop) if a.source in outputs):
        if is_inside(access, stage) != access.WRITES:
            raise error_at(access, f"{refusal}: the stage alone must write it, and others read it")
    inputs = [value for value in captured_by(stage) if value not in (*outputs, loop.variable)]
    changed = written_roots(loop)
    if any(is_defined_in(v, loop) or (is_buffer(v) and root_of(v) in changed) for v in inputs):
        raise error_at(stage, f"{refusal}: it needs what loop '{loop.label}' computes")
    if may_fail(stage):
        raise error_at(stage, f"{refusal}: it may fail, so it cannot run early")
    return loop, allocs


def _run_at(stage: StageOp, loop: ForOp, iteration: Index) -> None:
    """Makes `stage` do the work of another iteration."""
    stand_in = Builder.at_start(stage.body.block, stage.location).insert(IndexOp(iteration))
    loop.variable.replace_uses_with_if(
        stand_in.result, lambda u: u.operation is not stand_in and is_inside(u.operation, stage)
    )
    fold_index(stand_in)


def _load_ahead(stage: StageOp, store: StoreOp, has_next: list[Index]) -> None:
    """Has a copy of `stage` keep its values in the threads' registers, and `stage` store those."""
    loops, builder = loops_around(store, stage), Builder.before(stage)
    name = f"{(store.buffer.name_hint or 'tile').removesuffix('_shared')}_ahead"
    held = builder.value(AllocOp(store.value.type, [*map(extent_of, loops)], LOCAL), name)
    copies: dict[SSAValue, SSAValue] = {}
    ahead = only_if(has_next, builder, "more").insert(stage.clone(copies))
    ahead.stage = StringAttr(fresh_stage(f"{stage.stage.data}.ahead", stage))
    (early,) = (access for access in accesses_in(ahead) if access.WRITES)
    early.retarget(held, [copies[loop.variable] for loop in loops])
    place = [loop.variable for loop in loops]
    store.operands[0] = Builder.before(store).value(LoadOp(held, place))
    remove_dead_ops(stage)
