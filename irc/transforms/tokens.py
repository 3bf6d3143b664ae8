"""Ordering an accelerator's engines with the fewest tokens that its dependences allow.

Every run of every instruction is followed, with the addresses that it touches. It waits for the
last instruction of another engine with which it shares an address, unless it is known to be behind
that one already. So each token is needed, and each is pushed before it is popped.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.executions import Values, cases_of, executions, point_of, require_fixed, steps_of
from irc.analysis.instructions import scratchpad_of
from irc.analysis.patterns import position
from irc.dialects.accel import InstructionOp, LaunchOp, PopOp, PushOp, TokenOp, address_of
from irc.dialects.building import Builder, error_at, ops_of, position_of
from irc.dialects.elements import Array, dtype_of
from irc.errors import note
from irc.index import Interval
from irc.remarks import remark
from irc.targets.accelerator import Accelerator
from irc.transforms.editing import only_if
from irc.wording import counted

Link = tuple[str, str]
_NEVER = -1


def place_tokens(launch: LaunchOp, machine: Accelerator) -> None:
    """A launch that has tokens already keeps those, and gets no more."""
    if ops_of(launch, TokenOp):
        return
    require_fixed(launch)
    runs = list(executions(launch, InstructionOp))
    tokens = list(_tokens(runs, machine))
    for kind, side in ((PushOp, 0), (PopOp, 1)):
        marked: dict[tuple[InstructionOp, Link], set[int]] = defaultdict(set)
        for link, *ends in tokens:
            marked[runs[ends[side]][0], link].add(ends[side])
        for (op, link), numbers in marked.items():
            found = {point_of(at): n in numbers for n, (ran, at) in enumerate(runs) if ran is op}
            builder = Builder.after(op) if kind is PushOp else Builder.before(op)
            for is_marked, conditions in cases_of(op, launch, found):
                if is_marked:
                    only_if(conditions, builder, "waits" if side else "signals").insert(kind(*link))
    need = f"{counted(len(runs), 'instruction')} need{'s' * (len(runs) == 1)}"
    remark(f"{need} {counted(len(tokens), 'token')}", position_of(launch))


def _tokens(
    runs: list[tuple[InstructionOp, Values]], machine: Accelerator
) -> Iterator[tuple[Link, int, int]]:
    """Each token, with the numbers of the run that pushes it and of the one that pops it."""
    history, clocks = _History(machine), list[Mapping[str, int]]()
    known: dict[str, dict[str, int]] = defaultdict(dict)
    for number, (op, values) in enumerate(runs):
        if op.engine is None:
            raise error_at(op, "this instruction has no engine; run irc-tensorize")
        engine = op.engine.data
        clock, needs = known[engine], history.add(number, engine, op, values)
        for other in sorted(
            needs, key=lambda other: ((other, engine) not in machine.links, -needs[other])
        ):
            if (earlier := needs[other]) <= clock.get(other, _NEVER):
                continue
            if (other, engine) not in machine.links:
                reason = f"no token can go from '{other}' to '{engine}'"
                first = note("this one comes first", position_of(runs[earlier][0]))
                raise error_at(op, f"cannot keep two instructions in order: {reason}", first)
            yield (other, engine), earlier, number
            clock |= {e: n for e, n in clocks[earlier].items() if n > clock.get(e, _NEVER)}
        clock[engine] = number
        clocks.append(dict(clock))


class _History:
    """The last run of each engine to read, and to write, each piece of each memory.

    A buffer in main memory is one piece.
    """

    def __init__(self, machine: Accelerator) -> None:
        self.machine, self.position = machine, cache(position)
        self.last: dict[Hashable, dict[tuple[str, bool], Array]] = defaultdict(dict)

    def add(self, number: int, engine: str, op: InstructionOp, values: Values) -> dict[str, int]:
        """Gives the last run of each other engine that must come first."""
        needs: dict[str, int] = {}
        for memory, size, pieces, writes in self._touched(op, values):
            last = self.last[memory]
            for (other, wrote), numbers in last.items():
                if other != engine and (wrote or writes):
                    needs[other] = int(numbers[pieces].max(initial=needs.get(other, _NEVER)))
            if (engine, writes) not in last:
                last[engine, writes] = np.full(size, _NEVER)
            last[engine, writes][pieces] = number
        return needs

    def _touched(
        self, op: InstructionOp, values: Values
    ) -> Iterator[tuple[Hashable, int, slice, bool]]:
        steps = {loop.variable: steps_of(loop, values) for loop in op.loops}
        if not all(steps.values()):
            return

        def ranges(variable: Any) -> Interval:
            return Interval(steps[variable][0], steps[variable][-1])

        for access in accesses_in(op):
            if (space := scratchpad_of(access, self.machine)) is None:
                yield root_of(access.source), 1, slice(1), access.WRITES
                continue
            scratchpad, start = self.machine.scratchpads[space], address_of(root_of(access.source))
            if start is None or scratchpad.partitions:
                raise error_at(access, "cannot place tokens: this buffer has no plain address")
            low, high = self.position(access).substitute(values).interval(ranges)
            item_bytes, piece = dtype_of(access.source.type).itemsize, scratchpad.alignment
            first, last = (int(start + at * item_bytes) // piece for at in (low, high))
            if last * piece >= scratchpad.bytes or first < 0:
                raise error_at(access, f"this access may leave '{space}'")
            yield space, scratchpad.bytes // piece, slice(first, last + 1), access.WRITES
