"""Inlining a stage of loops: recomputing each element where it is loaded."""

from __future__ import annotations

from xdsl.dialects.cf import AssertOp

from irc.analysis.buffers import accesses_in, root_of, written_roots
from irc.analysis.dependences import require_known_effects
from irc.analysis.loops import ancestors, loop_of, loops_around, perfect_nest
from irc.analysis.polyhedra import Instance, any_of, solve
from irc.dialects.affine import AllocOp, LoadOp, LoopKind, StageOp, StoreOp
from irc.dialects.building import Builder, erase, error_at, replace
from irc.transforms.editing import copy_ops, ops_between


def inline_stage(stage: StageOp) -> None:
    """Replaces each load of the stage's local buffer with the ops that made the element."""
    refusal = f"cannot inline '{stage.stage.data}'"
    require_known_effects(stage)
    nest = perfect_nest(stage)
    *ops, store = list(nest[-1].body.block.ops if nest else []) or [stage]
    plain = not any(op.regions or isinstance(op, AssertOp | AllocOp) for op in ops)
    writes = [access for access in accesses_in(stage) if access.WRITES]
    if not plain or not isinstance(store, StoreOp) or writes != [store]:
        raise error_at(stage, f"{refusal}: it must be a perfect nest that ends in its only store")
    loops = [loop_of(index.variable) for index in store.indices]
    if len(loops) != len(nest) or set(loops) != set(nest):
        raise error_at(store, f"{refusal}: the subscripts must be the variables of its loops")
    alloc = store.buffer.owner
    if not isinstance(alloc, AllocOp):
        raise error_at(store, f"{refusal}: its buffer is not one that the function allocates")

    inputs = {root_of(access.source) for access in accesses_in(stage) if access is not store}
    loads = []
    for load in (use.operation for use in store.buffer.uses if use.operation is not store):
        host = next((op for op in (load, *ancestors(load)) if op.parent is stage.parent), stage)
        if not isinstance(load, LoadOp) or not stage.is_before_in_block(host):
            raise error_at(load, f"{refusal}: this use is not a load that follows the stage")
        for op in (*ops_between(stage, host), host):
            require_known_effects(op)
            if inputs & written_roots(op):
                raise error_at(op, f"{refusal}: this changes what the stage reads")
        point = {i.variable: at for i, at in zip(store.indices, load.indices, strict=True)}
        outside = []
        for loop in nest:
            outside += [b.substitute(point) - point[loop.variable] - 1 for b in loop.lower]
            outside += [point[loop.variable] - b.substitute(point) for b in loop.upper]
        if solve(Instance(load).domain, any_of(outside)) is not None:
            raise error_at(load, f"{refusal}: this may load an element that the stage leaves out")
        if any(outer.kind is LoopKind.VECTOR for outer in loops_around(load)):
            raise error_at(load, f"{refusal}: this load is in a vector loop already")
        loads.append((load, point))

    for load, point in loads:
        replace(load, copy_ops(ops, [store.value], Builder.before(load), point))
    erase(stage)
    erase(alloc)
