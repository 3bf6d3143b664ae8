"""A function's launches: where they may stand, and what one run of each gives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from irc.analysis.buffers import written_roots
from irc.arrays import Array
from irc.backends.engines.timeline import Timeline
from irc.backends.vta.assembler import Stream, assemble
from irc.backends.vta.disassembly import describe, disassemble
from irc.backends.vta.findings import Finding
from irc.backends.vta.instructions import decode
from irc.backends.vta.simulator import simulate
from irc.dialects.affine import StageOp
from irc.dialects.building import error_at, ops_in, ops_of, position_of
from irc.dialects.elements import is_dynamic
from irc.dialects.vta import LaunchOp
from irc.errors import Error, note
from irc.targets.vta import Vta

_MOST_SHOWN = 10


def assemble_all(vta: Vta, function: FuncOp) -> dict[Operation, Stream]:
    """The stream of each launch, in order."""
    for op in ops_in(function):
        for value in function.args if op is function else op.results:
            if is_dynamic(value.type):
                raise error_at(op, f"a function for VTA has static shapes, unlike {value.type}")
    launches = (op for op in statements_of(function.body.block) if isinstance(op, LaunchOp))
    return {launch: assemble(vta, launch) for launch in launches}


def statements_of(block: Block) -> Iterator[Operation]:
    """The ops of a function's body, with each stage that holds a launch replaced by its ops."""
    for op in block.ops:
        if isinstance(op, LaunchOp) or not (launches := ops_of(op, LaunchOp)):
            yield op
        elif isinstance(op, StageOp):
            yield from statements_of(op.body.block)
        else:
            raise error_at(launches[0], "a launch cannot stand in a loop or a branch")


@dataclass(frozen=True)
class Run:
    vta: Vta
    stream: Stream
    before: Array
    after: Array
    counters: Mapping[str, int]
    timeline: Timeline

    @staticmethod
    def of(vta: Vta, stream: Stream, arrays: Mapping[SSAValue, Array]) -> Run:
        """Simulates a stream on the contents of its buffers. Any finding is an error."""
        before = stream.image(arrays)
        outcome = simulate(vta, stream.code, before, stream.regions)
        if outcome.timeline is None:
            raise Error.of_all(_errors(vta, stream, outcome.findings))
        return Run(vta, stream, before, outcome.dram, outcome.counters, outcome.timeline)

    def copy_back(self, arrays: Mapping[SSAValue, Array]) -> None:
        """Gives each buffer that the stream writes its new contents."""
        for root in written_roots(self.stream.launch):
            place, array = self.stream.buffers[root], arrays[root]
            array[...] = self.after[place.start : place.stop].view(array.dtype).reshape(array.shape)

    def files(self) -> dict[str, str | bytes]:
        return {
            "instructions.bin": self.stream.code,
            "instructions.txt": disassemble(self.vta, self.stream.code, self.before),
            "dram_in.bin": self.before.tobytes(),
            "dram_out.bin": self.after.tobytes(),
        }


def _errors(vta: Vta, stream: Stream, findings: Sequence[Finding]) -> Iterator[Error]:
    """One for the findings of one kind between the same ops, which loops repeat."""
    instructions, groups = decode(vta, stream.code), dict[object, list[Finding]]()
    for finding in findings:
        ops = (stream.origins[number] for number in finding.instructions)
        groups.setdefault((finding.kind, *ops), []).append(finding)
    for (kind, message, numbers), *others in list(groups.values())[:_MOST_SHOWN]:
        places = [position_of(stream.origins[number]) for number in numbers]
        notes = [
            note(f"instruction {number}: {describe(instructions[number])}", place)
            for number, place in zip(numbers, places, strict=True)
        ]
        more = f" ({len(others)} more like it)" * bool(others)
        yield Error(f"{kind}: {message}{more}", [*places, position_of(stream.launch)][0], notes)
    if len(groups) > _MOST_SHOWN:
        yield error_at(stream.launch, f"and {len(groups) - _MOST_SHOWN} other findings")
