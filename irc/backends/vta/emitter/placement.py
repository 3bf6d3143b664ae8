"""Which memory each buffer of a function has in C."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from irc.analysis.buffers import is_buffer
from irc.analysis.liveness import Lifetime, Liveness
from irc.arrays import Array
from irc.backends.arena import Request, pack
from irc.backends.signature import signature_of
from irc.backends.slots import slots_of
from irc.backends.vta.assembler import Stream
from irc.dialects.affine import AllocOp
from irc.dialects.building import ops_of
from irc.dialects.elements import bytes_of
from irc.targets.cpu import LARGEST_STACK_BUFFER

_ALIGNMENT = 16


@dataclass(frozen=True)
class Placement:
    """Each key is a root buffer. One that is in none of these tables is on the stack."""

    parameters: Mapping[SSAValue, str]
    """The arguments and the results, with their names."""
    constants: Mapping[SSAValue, Array]
    device: Mapping[SSAValue, int]
    """Those that a launch uses, numbered. The CPU works on the device's copy too."""
    workspace: Mapping[SSAValue, int]
    """The offsets of the other constants, and of the other large temporaries."""
    workspace_bytes: int

    @staticmethod
    def of(function: FuncOp, streams: Iterable[Stream]) -> Placement:
        signature, (slots, arrays) = signature_of(function), slots_of(function)
        names = [each.name for each in (*signature.arguments, *signature.results)]
        buffers = {value: slot for value, slot in slots.items() if is_buffer(value)}
        parameters = {value: names[n] for value, n in buffers.items() if n < len(names)}
        constants = {v: arrays[n - len(names)] for v, n in buffers.items() if n >= len(names)}
        shared = dict.fromkeys(root for stream in streams for root in stream.buffers)

        liveness = Liveness(function)
        lifetimes: dict[SSAValue, Lifetime] = dict.fromkeys(constants, liveness.of_op(function))
        for alloc in ops_of(function, AllocOp):
            if alloc.result not in slots and bytes_of(alloc.result.type) > LARGEST_STACK_BUFFER:
                lifetimes[alloc.result] = liveness.of_buffer(alloc.result)
        own = [buffer for buffer in lifetimes if buffer not in shared]
        requests: dict[Hashable, Request] = {
            b: Request(bytes_of(b.type), lifetimes[b]) for b in own
        }
        arena = pack(requests, _ALIGNMENT)
        device = {root: number for number, root in enumerate(shared)}
        offsets = {buffer: arena.places[buffer].start for buffer in own}
        return Placement(parameters, constants, device, offsets, arena.size)
