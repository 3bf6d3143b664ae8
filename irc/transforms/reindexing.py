"""Local copies that are indexed by loops, where a cache's are indexed like the original.

Such a copy is dense whatever the subscripts are. That of a convolution's image, by its window and
its pixels, is a tile of the matrix that makes the convolution a matmul.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from xdsl.ir import SSAValue

from irc.analysis.bounds import is_safe, overrun
from irc.analysis.buffers import accesses_in, root_of, written_roots
from irc.analysis.dependences import require_known_effects
from irc.analysis.loops import interval_of, is_defined_in, is_inside, loops_around, tidy
from irc.dialects.affine import AllocOp, ForOp, LoadOp, LoopKind, StageOp, StoreOp
from irc.dialects.building import Builder, error_at
from irc.dialects.elements import element_of, scalar_attribute
from irc.dialects.indexed import AccessOp
from irc.dialects.names import fresh_name
from irc.index import Index
from irc.transforms.editing import build_nest, child_holding, fresh_stage
from irc.transforms.loops import keeping_independent
from irc.transforms.storage import name_of_copy


def cache_by_loops(
    buffer: SSAValue, loop: ForOp, by: Sequence[ForOp], name: str, space: str | None
) -> None:
    """Has each iteration of `loop` begin by loading what the loops `by`, inside it, will load.

    The copy covers every value that they can take. Where that is outside `buffer`, it holds the
    load's own fallback, or else zero.
    """
    loads = _loads_by(buffer, loop, by)
    with keeping_independent(loop):
        _read_from_copy(loads, loop, by, name, space)


def _read_from_copy(
    loads: Sequence[AccessOp], loop: ForOp, by: Sequence[ForOp], name: str, space: str | None
) -> None:
    first = loads[0]
    buffer, element = first.source, element_of(first.source.type)
    shape = [extent_of(member) for member in by]
    builder = Builder.before(child_holding(loop, first))
    copy = builder.value(AllocOp(element, shape, space), name_of_copy(buffer, space) or "cache")
    stage = builder.insert(StageOp(fresh_stage(name, loop)))
    names: list[str] = []
    for member in by:
        names.append(fresh_name(member.label, names))
    inside, point = build_nest(builder.inside(stage), zip(names, ([n] for n in shape), strict=True))
    moved = {member.variable: at for member, at in zip(by, point, strict=True)}
    indices = [tidy(index.substitute(moved)) for index in first.indices]
    fetched = inside.insert(LoadOp(buffer, indices, first.fallback))
    tolerate_overrun(fetched)
    inside.insert(StoreOp(fetched.result, copy, point))
    for load in loads:
        load.properties.pop("otherwise", None)
        load.retarget(copy, [member.variable for member in by])


def extent_of(loop: ForOp) -> int:
    """The size of a dimension whose subscript is the variable of `loop`."""
    low, high = interval_of(loop.variable)
    if low < 0 or high == inf:
        reason = "it must count from zero or more, to a limit that is known"
        raise error_at(loop, f"cannot index a copy by loop '{loop.label}': {reason}")
    return max(1, int(high) + 1)


def tolerate_overrun(load: AccessOp) -> None:
    """Lets a load run in iterations whose results nothing will use."""
    if load.fallback is None and overrun(load) is not None:
        load.properties["otherwise"] = scalar_attribute(0, element_of(load.source.type))


def _loads_by(buffer: SSAValue, loop: ForOp, by: Sequence[ForOp]) -> list[AccessOp]:
    refusal = f"cannot cache at loop '{loop.label}'"
    require_known_effects(loop)
    if any(outer.kind is LoopKind.VECTOR for outer in (*loops_around(loop), loop)):
        raise error_at(loop, f"{refusal}: it is a vector, or in one")
    if is_defined_in(buffer, loop) or root_of(buffer) in written_roots(loop):
        raise error_at(loop, f"{refusal}: the loop makes or changes the buffer")
    if len({*by}) < len(by) or any(m is loop or not is_inside(m, loop) for m in by):
        raise error_at(loop, f"{refusal}: expected different loops inside it to index the copy")
    known = {loop.variable, *(member.variable for member in by)}

    def missing(access: AccessOp) -> list[SSAValue]:
        inner = (v for v in access.operands[1:] if is_defined_in(v, loop))
        return [variable for variable in inner if variable not in known]

    accesses = [a for a in accesses_in(loop) if a.source is buffer and not a.lanes]
    loads = [a for a in accesses if not missing(a) and all(is_inside(a, m) for m in by)]
    if not loads:
        needs = (m.label for a in accesses[:1] for m in loops_around(a) if m.variable in missing(a))
        wanted = ", ".join(map(repr, needs)) or "the loops around a load whose subscripts they fix"
        raise error_at(loop, f"{refusal}: `by` must list {wanted}")
    if not is_safe(loads[0]):
        raise error_at(loads[0], f"{refusal}: this access is not known to be in bounds")
    return [load for load in loads if _key(load) == _key(loads[0]) and is_safe(load)]


def _key(load: AccessOp) -> tuple[Sequence[Index], object]:
    return load.indices, load.fallback
