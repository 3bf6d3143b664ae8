"""Finding the tiles of a machine whose scratchpads lie across partitions.

An instruction there works on all partitions at once, so its loops begin with the one across them.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from irc.analysis.buffers import accesses_in, space_of
from irc.analysis.instructions import scratchpad_of, stands_for
from irc.analysis.loops import most_trips
from irc.dialects.affine import AllocOp, ForOp
from irc.dialects.building import Builder, error_at, ops_of, replace
from irc.dialects.elements import element_of, shape_of
from irc.targets.accelerator import Accelerator
from irc.transforms.editing import substitute
from irc.transforms.scratchpads import check_alone


def place_on_chip(scope: Operation, machine: Accelerator) -> None:
    """What one stage hands to another inside a loop goes with the temporaries."""
    for alloc in ops_of(scope, AllocOp):
        if (space := space_of(alloc.result)) is None and not alloc.dynamic_sizes:
            type, space = alloc.result.type, machine.temporaries
            placed = Builder.before(alloc).insert(AllocOp(element_of(type), shape_of(type), space))
            placed.result.name_hint = alloc.result.name_hint
            replace(alloc, [placed.result])
            alloc = placed
        if space is not None and space in machine.scratchpads:
            check_alone(alloc, space, machine.scratchpads[space])


def settle_single_trips(scope: Operation) -> None:
    """A loop that runs once stays, since it may cross a partition, but nothing depends on it."""
    for loop in ops_of(scope, ForOp):
        if loop.trip_count == 1:
            substitute(loop.variable, loop.lower[0], Builder.before(loop))


def tile_of(loops: Sequence[ForOp], machine: Accelerator) -> Sequence[ForOp]:
    """The loops of a perfect nest that make one tile. The others repeat it.

    Where no scratchpad says which loop crosses the partitions, it is the last but one that fits.
    """
    accesses = accesses_in(loops[0])
    firsts = [i for a in accesses if scratchpad_of(a, machine) for i in a.indices[:1]]
    moving = [o for o in loops if all(o.variable in a.operands for a in accesses if a.WRITES)]
    fitting = [o for o in moving[::-1] if most_trips(o) <= (machine.partitions or 0)]

    def crosses(loop: ForOp) -> bool:
        return any(stands_for(index, loop) for index in firsts)

    options = [
        *(loop for loop in loops if most_trips(loop) > 1 and crosses(loop)),
        *filter(crosses, loops),
        *(loop for loop in fitting if loop is not loops[-1]),
        loops[-1],
    ]
    return loops[loops.index(options[0]) :]


def check_partitions(across: ForOp, machine: Accelerator) -> None:
    if (count := most_trips(across)) > (machine.partitions or count):
        limit = f"{machine.name} has {machine.partitions}"
        raise error_at(across, f"loop '{across.label}' needs {count:.0f} partitions, and {limit}")
