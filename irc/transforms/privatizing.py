"""Deciding which of a launch's buffers are in shared memory, and which in a thread's registers."""

from __future__ import annotations

from collections.abc import Container, Sequence

import numpy as np
from xdsl.ir import Operation

from irc.analysis.bindings import holds_blocks, holds_threads
from irc.analysis.buffers import accesses_in, space_of
from irc.analysis.launches import thread_indices
from irc.analysis.loops import ancestors, loops_around
from irc.dialects.affine import AllocOp, IfOp, LoopKind, TestOp
from irc.dialects.building import Builder, erase, error_at, ops_of
from irc.dialects.elements import Array, element_of, shape_of
from irc.dialects.gpu import LOCAL, SHARED, LaunchOp
from irc.dialects.indexed import AccessOp
from irc.errors import suggestion
from irc.transforms.sinking import expand, is_expandable


def give_owners_copies(launch: LaunchOp, but: Container[Operation]) -> list[AllocOp]:
    """Takes the buffers that several threads may touch out of the loops of threads around them.

    The lanes of a vector run at once too, so each also gets a copy.
    """
    found = []
    for alloc in (op for op in ops_of(launch, AllocOp) if op not in but):
        beside = alloc.parent.ops if alloc.parent else ()
        if space_of(alloc.result) == SHARED or any(map(holds_threads, beside)):
            around = loops_around(alloc, launch)
            owners = [o for o in around if o.kind.is_thread or o.kind is LoopKind.VECTOR]
            found.append(expand(alloc, owners, Builder.before(owners[0] if owners else alloc)))
    return found


def assign_spaces(launch: LaunchOp, allocs: Sequence[AllocOp]) -> None:
    """A buffer that no two threads share an element of keeps only one thread's part."""
    for alloc in reversed(allocs):
        asked, accesses = space_of(alloc.result), accesses_in(launch, alloc.result)
        owned = None if asked == SHARED else _owner_dimensions(launch, accesses)
        if owned is not None:
            _remake(alloc, LOCAL, owned, Builder.before(alloc, alloc.location))
        elif asked != LOCAL:
            _remake(alloc, SHARED, (), Builder.at_start(launch.body.block, alloc.location))
        else:
            advice = "place it at the innermost loop of threads or further in, or make it shared"
            raise error_at(alloc, f"several threads use a local buffer; {advice}")


def check_spaces(function: Operation) -> None:
    """A buffer that is meant for a block or a thread must not end up in the device's memory."""
    for alloc in ops_of(function, AllocOp):
        if (space := space_of(alloc.result)) is None:
            continue
        if space not in (SHARED, LOCAL):
            hint = suggestion(space, (SHARED, LOCAL))
            raise error_at(alloc, f"a GPU's spaces are {SHARED} and {LOCAL}, not '{space}'{hint}")
        beside = alloc.parent.ops if alloc.parent else ()
        if any(map(holds_blocks, beside)):
            advice = "place it at the innermost loop of blocks or further in"
            raise error_at(alloc, f"a {space} buffer cannot outlive a block; {advice}")


def _owner_dimensions(launch: LaunchOp, accesses: Sequence[AccessOp]) -> list[int] | None:
    """The dimensions whose subscripts tell which thread it is, if together they do."""
    threads = thread_indices(launch)
    subscripts = [{*each} for each in zip(*(access.indices for access in accesses), strict=True)]
    dims = [
        dim
        for dim, (index, *others) in enumerate(subscripts)
        if not others and threads.keys() >= {*index.variables}
    ]
    active = np.zeros(launch.block_size, bool)
    for access in accesses:
        active |= _may_run(access, launch)
    keys = [accesses[0].indices[dim].evaluate(threads) + 0 * active for dim in dims]
    distinct = {tuple(key[thread] for key in keys) for thread in np.flatnonzero(active)}
    is_plain = all(access.fallback is None for access in accesses)
    return dims if len(distinct) == active.sum() and (is_plain or not dims) else None


def _may_run(op: Operation, launch: LaunchOp) -> Array:
    threads, runs = thread_indices(launch), np.ones(launch.block_size, bool)
    for branch in (outer for outer in ancestors(op) if isinstance(outer, IfOp)):
        if isinstance(test := branch.condition.owner, TestOp) and branch.then.is_ancestor(op):
            for condition in (c for c in test.indices if threads.keys() >= {*c.variables}):
                runs &= condition.evaluate(threads) >= 0
    return runs


def _remake(alloc: AllocOp, space: str, dropped: Container[int], builder: Builder) -> None:
    old = alloc.result
    assert is_expandable(alloc)
    kept = [dim for dim in range(len(shape_of(old.type))) if dim not in dropped]
    new = AllocOp(element_of(old.type), [shape_of(old.type)[dim] for dim in kept], space)
    new.location = alloc.location
    builder.value(new, old.name_hint)
    for access in [use.operation for use in old.uses]:
        assert isinstance(access, AccessOp)
        access.retarget(new.result, [access.indices[dim] for dim in kept])
    erase(alloc)
