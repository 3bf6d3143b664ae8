"""Giving each buffer of a launch an address in its scratchpad."""

from __future__ import annotations

from collections.abc import Hashable
from math import prod

from xdsl.ir import SSAValue

from irc.analysis.buffers import space_of
from irc.analysis.liveness import Liveness
from irc.backends.arena import Request, pack
from irc.dialects.accel import LaunchOp, address_of, set_address
from irc.dialects.affine import AllocOp
from irc.dialects.building import error_at, ops_of, position_of
from irc.dialects.elements import bytes_of, dtype_of, is_dynamic, shape_of
from irc.errors import Error, note
from irc.remarks import remark
from irc.targets.accelerator import Accelerator, Scratchpad


def bytes_in(buffer: SSAValue, scratchpad: Scratchpad) -> int:
    if scratchpad.partitions is None:
        return bytes_of(buffer.type)
    return prod(shape_of(buffer.type)[1:]) * dtype_of(buffer.type).itemsize


def allocate_scratchpads(launch: LaunchOp, machine: Accelerator) -> None:
    """Buffers that are never live together share space. A scratchpad that is laid out stays so."""
    liveness = Liveness(launch)
    for space, scratchpad in machine.scratchpads.items():
        allocs = [op for op in ops_of(launch, AllocOp) if space_of(op.result) == space]
        for alloc in allocs:
            check_shape(alloc, space, scratchpad)
        if all(address_of(op.result) is not None for op in allocs):
            _check_layout(allocs, liveness, space, scratchpad)
            continue
        requests: dict[Hashable, Request] = {
            alloc: Request(bytes_in(alloc.result, scratchpad), liveness.of_buffer(alloc.result))
            for alloc in allocs
        }
        arena = pack(requests, scratchpad.alignment, room=scratchpad.bytes)
        if arena.size > scratchpad.bytes:
            raise _overflow(allocs, arena.size, space, scratchpad)
        for alloc in allocs:
            set_address(alloc, arena.places[alloc].start)
        remark(f"{arena.size} of {_capacity(space, scratchpad)} are in use", position_of(launch))


def check_shape(alloc: AllocOp, space: str, scratchpad: Scratchpad) -> None:
    if is_dynamic(alloc.result.type):
        raise error_at(alloc, f"a buffer in '{space}' has a static shape")
    across = [*shape_of(alloc.result.type), 1][0]
    if scratchpad.partitions is not None and across > scratchpad.partitions:
        limit = f"'{space}' has {scratchpad.partitions}"
        raise error_at(alloc, f"{_name(alloc)} needs {across} partitions, and {limit}")


def check_alone(alloc: AllocOp, space: str, scratchpad: Scratchpad) -> None:
    """Refuses a buffer that would not fit even with no other beside it."""
    check_shape(alloc, space, scratchpad)
    if (need := bytes_in(alloc.result, scratchpad)) > scratchpad.bytes:
        raise _overflow([alloc], need, space, scratchpad)


def _check_layout(
    allocs: list[AllocOp], liveness: Liveness, space: str, scratchpad: Scratchpad
) -> None:
    places: dict[AllocOp, range] = {}
    for alloc in allocs:
        start, life = address_of(alloc.result) or 0, liveness.of_buffer(alloc.result)
        own = range(start, start + bytes_in(alloc.result, scratchpad))
        if start < 0 or start % scratchpad.alignment or own.stop > scratchpad.bytes:
            rule = f"start at a multiple of {scratchpad.alignment}, and lie in"
            raise error_at(alloc, f"{_name(alloc)} must {rule} {_capacity(space, scratchpad)}")
        for other, place in places.items():
            overlaps = max(own.start, place.start) < min(own.stop, place.stop)
            if overlaps and life.distance_to(liveness.of_buffer(other.result)) <= 0:
                raise error_at(alloc, f"{_name(alloc)} overlaps {_name(other)} while both are live")
        places[alloc] = own


def _overflow(allocs: list[AllocOp], need: int, space: str, scratchpad: Scratchpad) -> Error:
    largest, *others = sorted(allocs, key=lambda op: -bytes_in(op.result, scratchpad))
    own = bytes_in(largest.result, scratchpad)
    message = f"{_name(largest)} needs {own} bytes"
    message += f", and {need} with the buffers beside it" if own <= scratchpad.bytes else ""
    sizes = ((op, bytes_in(op.result, scratchpad)) for op in others)
    notes = (note(f"{_name(op)} needs {size} bytes", position_of(op)) for op, size in sizes)
    return error_at(largest, f"{message}, over {_capacity(space, scratchpad)}", *notes)


def _capacity(space: str, scratchpad: Scratchpad) -> str:
    each = " in each partition" if scratchpad.partitions else ""
    return f"the {scratchpad.bytes} bytes of '{space}'{each}"


def _name(alloc: AllocOp) -> str:
    return f"%{alloc.result.name_hint or 'buffer'} ({alloc.result.type})"
