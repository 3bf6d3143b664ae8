"""Where each buffer of the host function is in device memory."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from irc.analysis.buffers import is_buffer, root_of
from irc.analysis.liveness import Liveness
from irc.arrays import Array
from irc.backends.arena import Request, pack
from irc.backends.signature import signature_of
from irc.backends.slots import slots_of
from irc.dialects.affine import AllocOp
from irc.dialects.building import error_at, ops_of
from irc.dialects.elements import bytes_of

WEIGHTS, WORKSPACE, STATUS = "weights", "workspace", "status"
"""What the caller provides besides the arguments and the results."""

_SPACING = 256
"""Buffers start at multiples of this, as those of `cudaMalloc` do."""


class Place(NamedTuple):
    block: str
    """An argument's or a result's name, `WEIGHTS` or `WORKSPACE`."""
    offset: int = 0


@dataclass(frozen=True)
class Placement:
    places: Mapping[SSAValue, Place]
    """For each root buffer."""
    workspace_bytes: int
    weight_bytes: int
    constants: tuple[tuple[int, Array], ...]
    """Each with its offset among the weights."""

    @staticmethod
    def of(function: FuncOp) -> Placement:
        _check_results(function)
        signature, (slots, constants) = signature_of(function), slots_of(function)
        sizes = (-(-array.nbytes // _SPACING) * _SPACING for array in constants)
        *offsets, weight_bytes = accumulate(sizes, initial=0)
        given = [Place(each.name) for each in (*signature.arguments, *signature.results)]
        given += [Place(WEIGHTS, offset) for offset in offsets]
        places = {value: given[slot] for value, slot in slots.items() if is_buffer(value)}

        liveness = Liveness(function)
        temporaries = [op.result for op in ops_of(function, AllocOp) if op.result not in slots]
        requests: dict[Hashable, Request] = {
            buffer: Request(bytes_of(buffer.type), liveness.of_buffer(buffer))
            for buffer in temporaries
        }
        arena = pack(requests, _SPACING)
        places |= {buffer: Place(WORKSPACE, arena.places[buffer].start) for buffer in temporaries}
        located = tuple(zip(offsets, constants, strict=True))
        return Placement(places, arena.size, weight_bytes, located)

    def weights(self) -> Array:
        """All the constants, as the bytes that the device is to have."""
        image = np.zeros(self.weight_bytes, np.uint8)
        for offset, array in self.constants:
            image[offset : offset + array.nbytes].view(array.dtype)[:] = array.ravel()
        return image


def _check_results(function: FuncOp) -> None:
    if (returned := function.get_return_op()) is None or len(function.body.blocks) != 1:
        raise error_at(function, "cannot translate a function with several blocks")
    roots = [root_of(value) for value in returned.operands if is_buffer(value)]
    if len(set(roots)) < len(roots) or not all(isinstance(r.owner, AllocOp) for r in roots):
        raise error_at(returned, "each result needs a buffer of its own; run irc-lower-to-loops")
