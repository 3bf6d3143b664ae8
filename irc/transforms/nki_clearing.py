"""Clearing the buffers that a copy would read too early, since NKI reads nothing undefined."""

from __future__ import annotations

from xdsl.ir import Operation

from irc.analysis.bounds import inside_conditions
from irc.analysis.buffers import accesses_in, root_of, space_of
from irc.analysis.dependences import same_element
from irc.analysis.loops import loops_around
from irc.analysis.polyhedra import Formula, Instance, all_of, any_of, before, covers, equal
from irc.dialects.affine import AllocOp, LoadOp, StageOp, StoreOp
from irc.dialects.building import Builder
from irc.dialects.elements import element_of, scalar_constant, shape_of
from irc.dialects.indexed import AccessOp
from irc.transforms.editing import build_nest, fresh_stage


def clear_before_copies(function: Operation) -> list[StageOp]:
    """A cache holds a whole box, which may take in elements that its loop has yet to write.

    Their values reach no result. It gives the new stages, which have no schedule.
    """
    early: dict[AllocOp, None] = {}
    for statement in function.regions[0].block.ops:
        accesses = accesses_in(statement)
        written = {root_of(access.source) for access in accesses if access.WRITES}
        for load in filter(_fills_a_cache, accesses):
            buffer = root_of(load.source)
            alloc = buffer.owner
            if buffer not in written or space_of(buffer) or not isinstance(alloc, AllocOp):
                continue
            if alloc.parent_op() is function and not _is_written_first(load, function):
                early[alloc] = None
    return [*map(_clear, early)]


def _fills_a_cache(access: AccessOp) -> bool:
    return isinstance(access, LoadOp) and all(
        isinstance(use.operation, StoreOp) and space_of(root_of(use.operation.source))
        for use in access.result.uses
    )


def _is_written_first(load: AccessOp, function: Operation) -> bool:
    """Whether each run of `load` reads what an earlier write gave."""
    read, accesses = Instance(load, function, "read"), accesses_in(function, root_of(load.source))

    def gives(write: AccessOp) -> Formula:
        run = Instance(write, function, "write")
        shared = [loop for loop in loops_around(load) if loop.is_ancestor(write)]
        first, second = run.iteration(shared), read.iteration(shared)
        orders = [before(first, second)] if shared else []
        if accesses.index(write) < accesses.index(load):
            orders.append(equal(first, second))
        return all_of([run.iterations, same_element(write, run, load, read), any_of(orders)])

    iteration = read.iteration(loops_around(load))
    runs = all_of([read.iterations, *map(read, inside_conditions(load))])
    given = any_of(gives(access) for access in accesses if access.WRITES)
    return covers((iteration, all_of([runs, given])), (iteration, runs))


def _clear(alloc: AllocOp) -> StageOp:
    buffer, builder = alloc.result, Builder.after(alloc)
    stage = builder.insert(StageOp(fresh_stage(f"{buffer.name_hint or 'buffer'}.clear", alloc)))
    loops = ((f"d{dim}", [size]) for dim, size in enumerate(shape_of(buffer.type)))
    builder, indices = build_nest(builder.inside(stage), loops)
    zero = builder.value(scalar_constant(0, element_of(buffer.type)))
    builder.insert(StoreOp(zero, buffer, indices))
    return stage
