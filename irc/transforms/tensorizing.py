"""Turning the statements that touch an accelerator's scratchpads into its instructions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation

from irc.analysis.bounds import is_safe
from irc.analysis.buffers import accesses_in, space_of
from irc.analysis.instructions import (
    describe_statement,
    is_regular,
    match_intrinsic,
    route_of,
    scratchpad_of,
)
from irc.analysis.loops import ancestors, loops_around, perfect_nest
from irc.dialects.accel import DmaOp, InstructionOp, IntrinsicOp, LaunchOp, TokenOp
from irc.dialects.affine import (
    AccumulateOp,
    AllocOp,
    ForOp,
    IfOp,
    LoadOp,
    StageOp,
    StoreOp,
    WriteLike,
)
from irc.dialects.building import Builder, erase, error_at, ops_of, position_of
from irc.dialects.device import DeviceOp
from irc.errors import Diagnostic, note
from irc.remarks import remark
from irc.targets.accelerator import Accelerator
from irc.transforms.editing import is_movable
from irc.transforms.partitions import check_partitions, place_on_chip, settle_single_trips, tile_of
from irc.transforms.transfers import flatten, split_border
from irc.transforms.unfusing import unfuse


def mark_intrinsic(loop: ForOp) -> None:
    """Asks that `loop` and the loops in it, and no others, become one instruction."""
    *others, last = [None, *perfect_nest(loop)[-1].body.block.ops]
    if not isinstance(last, WriteLike) or any(op and not op.results for op in others):
        raise error_at(loop, f"cannot tensorize loop '{loop.label}': expected a nest of one write")
    if any(isinstance(outer, InstructionOp) for outer in ancestors(loop)):
        raise error_at(loop, f"cannot tensorize loop '{loop.label}': it is in an instruction")
    _wrap(IntrinsicOp(), [loop])


def offload(block: Block, machine: Accelerator) -> list[LaunchOp]:
    """Makes a launch of each statement that uses a scratchpad. The others stay on any host."""
    for op in list(block.ops):
        spaces = {space_of(alloc.result) for alloc in ops_of(op, AllocOp)}
        is_device = not machine.has_host or not spaces.isdisjoint(machine.scratchpads)
        is_lowered = any(not isinstance(each, TokenOp) for each in ops_of(op, DeviceOp))
        is_done = is_lowered or ops_of(op, LaunchOp)
        if is_device and isinstance(op, StageOp | ForOp) and not is_done:
            _wrap(LaunchOp(), [op])
    return [launch for op in block.ops for launch in ops_of(op, LaunchOp)]


def tensorize(launch: LaunchOp, machine: Accelerator) -> None:
    """Each statement takes in as many of the loops around it as an instruction can do."""
    for access in accesses_in(launch):
        if not is_safe(access):
            raise error_at(access, f"{machine.name} cannot check this access when it runs")
    if machine.partitions:
        place_on_chip(launch, machine)
        settle_single_trips(launch)
    for alloc in ops_of(launch, AllocOp):
        if space_of(alloc.result) not in machine.scratchpads:
            known = ", ".join(machine.scratchpads)
            raise error_at(alloc, f"a buffer on {machine.name} must be in one of: {known}")
    Builder.before(launch).move(ops_of(launch, arith.ConstantOp))
    _tensorize_in(launch.body.block, machine)


def _tensorize_in(block: Block, machine: Accelerator) -> None:
    for op in list(block.ops):
        if isinstance(op, IntrinsicOp) and op.intrinsic is None and machine.partitions and op.loops:
            loops = op.loops
            Builder.before(op).move(loops[:1])
            erase(op)
            _tensorize_tile(loops, machine)
        elif isinstance(op, IntrinsicOp) and op.intrinsic is None:
            _name(op, machine)
        elif isinstance(op, ForOp | StageOp) and (statement := _statement_in(op)):
            _tensorize_statement(op, statement, machine)
        elif isinstance(op, ForOp | StageOp | IfOp):
            for region in op.regions:
                _tensorize_in(region.block, machine)
        elif not isinstance(op, InstructionOp | TokenOp) and not is_movable(op):
            raise error_at(op, f"{machine.name} has no instruction for '{op.name}' by itself")


def _statement_in(op: ForOp | StageOp) -> list[Operation]:
    """The body of a perfect nest that holds no more loops."""
    ops = list([op, *perfect_nest(op)][-1].regions[0].block.ops)
    return [] if any(inner.regions or isinstance(inner, TokenOp) for inner in ops) else ops


def _tensorize_statement(
    nest: ForOp | StageOp, ops: Sequence[Operation], machine: Accelerator
) -> None:
    writes = [op for op in ops if isinstance(op, WriteLike)]
    for op in ops:
        if not is_movable(op) and not isinstance(op, LoadOp | StoreOp | AccumulateOp):
            raise error_at(op, f"{machine.name} has no instruction for '{op.name}'")
    if (loops := perfect_nest(nest)) and writes and machine.partitions:
        _tensorize_tile(tile_of(loops, machine), machine)
        return
    if not writes or (len(writes) == 1 and _select(writes[0], nest, machine)):
        return
    if not loops and len(writes) > 1:
        raise error_at(writes[1], "expected one write in a statement that has no loops")
    whole = {describe_statement(write): position_of(write) for write in writes}
    for part, write in unfuse(loops, machine) if loops else [(nest, writes[0])]:
        if not _select(write, part, machine):
            whole.pop(describe_statement(write), None)
            notes = (note(f"it is a part of `{text}`", at) for text, at in whole.items())
            raise error_at(write, _no_instruction(write, machine), *notes, *_forms(machine))


def _tensorize_tile(loops: Sequence[ForOp], machine: Accelerator) -> None:
    """Every instruction takes all of `loops`, or none can be made."""
    check_partitions(loops[0], machine)
    first, *others = ops_of(loops[0], WriteLike)
    if not others and _select_whole(first, loops[0], machine):
        return
    can_cut = scratchpad_of(first, machine) in (None, machine.temporaries)
    for part, write in unfuse(loops, machine) if can_cut else [(loops[0], first)]:
        if not _select_whole(write, part, machine):
            _require_box(ops_of(part, ForOp))
            raise error_at(write, _no_instruction(write, machine), *_forms(machine))


def _require_box(loops: Sequence[ForOp]) -> None:
    for outer, inner in combinations(loops, 2):
        if outer.variable in inner.operands:
            reason = f"the length of loop '{inner.label}' depends on loop '{outer.label}'"
            remedy = "split by a size that divides, or with `tail=peel` and then split the tail too"
            raise error_at(inner, f"a tile must be a box, but {reason}; {remedy}")


def _select_whole(write: WriteLike, nest: Operation, machine: Accelerator) -> bool:
    load, loops = write.value.owner, loops_around(write, nest.parent_op())
    if isinstance(load, LoadOp) and isinstance(write, StoreOp):
        far = [access for access in (load, write) if scratchpad_of(access, machine) is None]
        is_padded = far == [load] and load.fallback is not None and not route_of(write, machine)
        if is_padded and (filling := split_border(loops, load)):
            _tensorize_tile(perfect_nest(filling), machine)
        if len(far) == 1:
            flatten(far[0], loops)
    return _select(write, nest, machine, whole=True)


def _select(write: WriteLike, nest: Operation, machine: Accelerator, whole: bool = False) -> bool:
    """Wraps the most loops of `nest` that make one instruction with `write`."""
    loops, route = loops_around(write, nest.parent_op()), route_of(write, machine)
    statement = list(write.parent.ops if write.parent else ())
    accesses = [access for op in statement for access in accesses_in(op)]
    for inner in (loops[depth:] for depth in range(1 if whole else len(loops) + 1)):
        if route and is_regular(inner, accesses):
            _wrap(DmaOp(route.engine), inner[:1] or statement)
        elif found := match_intrinsic(inner, write, machine):
            _wrap(IntrinsicOp(found.intrinsic.name, found.intrinsic.engine), inner[:1] or statement)
        else:
            continue
        labels = ", ".join(loop.label for loop in inner)
        remark(
            f"`{describe_statement(write)}` is one instruction over ({labels})", position_of(write)
        )
        return True
    return False


def _name(op: IntrinsicOp, machine: Accelerator) -> None:
    if (found := match_intrinsic(op.loops, op.write, machine)) is None:
        raise error_at(op, _no_instruction(op.write, machine), *_forms(machine))
    op.intrinsic, op.engine = StringAttr(found.intrinsic.name), StringAttr(found.intrinsic.engine)


def _no_instruction(write: WriteLike, machine: Accelerator) -> str:
    beside = accesses_in(write.parent_op() or write)
    divides = not all(index.is_linear for access in beside for index in access.indices)
    where = "with a subscript that divides or wraps" if divides else "in these loops"
    return f"{machine.name} has no instruction for `{describe_statement(write)}` {where}"


def _forms(machine: Accelerator) -> list[Diagnostic]:
    """The intrinsics whose operands are laid out in some particular way."""
    notes = []
    for each in machine.intrinsics:
        if len(each.lengths) > 1:
            ports = (f"{name} in {p.spaces[0]}[{p.subscripts}]" for name, p in each.ports.items())
            lengths = (f"{letter} of {span[-1]}" for letter, span in each.lengths.items())
            rest = [f"other loops of {each.most_repeats} together"] if each.repeated else []
            terms = ", ".join([*ports, *lengths, *rest])
            notes.append(note(f"'{each.name}' is `{each.form}`, with {terms}"))
    return notes


def _wrap(wrapper: Operation, ops: Sequence[Operation]) -> None:
    builder = Builder.before(ops[0])
    builder.inside(builder.insert(wrapper)).move(ops)
