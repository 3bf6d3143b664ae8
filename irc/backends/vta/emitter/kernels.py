"""Each kernel as two C functions: one records its micro-ops, and the other queues it."""

from __future__ import annotations

from contextlib import ExitStack

from irc.backends.c.expressions import listed
from irc.backends.c.writer import Writer
from irc.backends.vta.instructions import ALU_OPCODES, Opcode
from irc.backends.vta.kernels import Kernel, all_three
from irc.dialects.vta import KernelOp
from irc.index import Index


def emit_kernel(op: KernelOp, name: str, places: int) -> str:
    """`name` takes the op's base addresses, of which it may see so many different ones."""
    queue, unit = Writer(), Opcode(Kernel.of(op).fields.opcode).name
    queue.line(f"static struct place places[{max(places, 1)}];")
    queue.line(f"struct place *at = place_in(places, {listed((*op.roles, 0, 0)[:3])});")
    queue.line(f"VTAPush{unit}Op(&at->slot, record_{name}, at, 0);")
    parameters = [f"int {role}" for role in op.roles]
    return f"{_recorder(op, name)}\n{queue.function(f'static void {name}', parameters)}"


def _recorder(op: KernelOp, name: str) -> str:
    writer, kernel = Writer(["at", "place"]), Kernel.of(op)
    writer.line("const struct place *at = (const struct place *)place;")
    for loop in kernel.loops:
        writer.line(f"VTAUopLoopBegin({listed((loop.extent, *loop.factors))});")
    addresses = [Index.of(f"at->{role}") for role in op.roles]
    with ExitStack() as loops:
        for loop in (loop for loop in op.uop_loops if loop.extent > 1):
            variable = writer.name(loop.name)
            head = f"for (int {variable} = 0; {variable} < {loop.extent}; ++{variable})"
            loops.enter_context(writer.block(head))
            steps = (Index({variable: factor}) for factor in loop.factors)
            addresses = [address + step for address, step in zip(addresses, steps, strict=True)]
        fields = kernel.fields
        texts = all_three(fields, tuple(address.format() for address in addresses))
        opcode = (
            f"ALU_{ALU_OPCODES[fields.alu_opcode].upper()}" if fields.opcode == Opcode.ALU else 0
        )
        arguments = (
            Opcode(fields.opcode).name,
            fields.reset,
            *texts,
            opcode,
            fields.use_imm,
            fields.imm,
        )
        writer.line(f"VTAUopPush({listed(arguments)});")
    for _ in kernel.loops:
        writer.line("VTAUopLoopEnd();")
    writer.line("return 0;")
    return writer.function(f"static int record_{name}", ["void *place"])
