"""What an instruction must keep to, to mean the same on every implementation of VTA.

The assembler refuses what breaks these rules, and the simulator checks them again on the bits.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from irc.arrays import Array
from irc.backends.vta.instructions import ALU_OPCODES, MEMORIES, Instruction, Opcode
from irc.targets.vta import PORTABLE_SHIFTS, WRITE_DISTANCE, Vta

RACE, DEADLOCK, LEFTOVER, HAZARD = "race", "deadlock", "leftover token", "accumulator hazard"
OUT_OF_RANGE, UNDEFINED, NOT_PORTABLE = "out of range", "undefined read", "not portable"
ILLEGAL = "illegal instruction"


class Breach(NamedTuple):
    kind: str
    message: str


def operands_of(it: Instruction) -> list[str]:
    """The scratchpad of each address that a kernel uses: `dst`, then `src`, then `wgt`."""
    if it.opcode == Opcode.ALU:
        return ["acc", "acc"]
    return ["acc"] if it.reset else ["acc", "inp", "wgt"]


def steps_of(it: Instruction, micro_ops: Array) -> Array:
    """The addresses of a kernel, with a row for each operand and a column for each step."""
    factors = np.array([[it.dst_out, it.src_out, it.wgt_out], [it.dst_in, it.src_in, it.wgt_in]])
    outer = np.outer(factors[0], np.arange(it.iter_out))[:, :, None, None]
    inner = np.outer(factors[1], np.arange(it.iter_in))[:, None, :, None]
    return np.reshape(outer + inner + micro_ops[:, None, None], (3, -1))[: len(operands_of(it))]


def breaches_of(vta: Vta, it: Instruction) -> Iterator[Breach]:
    """Those that the instruction's own fields show."""
    outward = {"load": it.pop_prev or it.push_prev, "store": it.pop_next or it.push_next}
    if outward.get(it.module):
        yield Breach(ILLEGAL, f"the {it.module} module shares tokens with compute alone")
    if it.opcode not in list(Opcode):
        yield Breach(ILLEGAL, f"there is no opcode {it.opcode}")
    elif it.is_transfer and not it.is_noop:
        yield from _of_transfer(vta, it)
    elif it.is_kernel:
        yield from _of_kernel(vta, it)


def _of_transfer(vta: Vta, it: Instruction) -> Iterator[Breach]:
    name, is_store = it.memory_name, it.opcode == Opcode.STORE
    if name not in MEMORIES or is_store != (name == "out"):
        yield Breach(ILLEGAL, f"{name} cannot be {'stored' if is_store else 'loaded'}")
        return
    if is_store and any(it.pads):
        yield Breach(ILLEGAL, "a store has no pads")
    if name == "acc8":
        yield Breach(NOT_PORTABLE, "most hardware has no load of bytes into acc")
    if name in ("uop", "wgt") and any(it.pads):
        yield Breach(NOT_PORTABLE, f"hardware pads inp and acc, but not {name}")
    if name == "uop" and it.y_size != 1:
        yield Breach(NOT_PORTABLE, "hardware loads exactly one row of micro-ops")
    rows, length = it.padded_shape
    yield from overrun(vta, scratchpad_of(it), it.sram + rows * length - 1)


def _of_kernel(vta: Vta, it: Instruction) -> Iterator[Breach]:
    if not it.steps:
        yield Breach(NOT_PORTABLE, "hardware cannot skip a kernel that has no steps")
    yield from overrun(vta, "uop", it.uop_end - 1)
    if it.opcode != Opcode.ALU:
        return
    if it.alu_opcode >= len(ALU_OPCODES):
        yield Breach(ILLEGAL, f"there is no ALU opcode {it.alu_opcode}")
    elif ALU_OPCODES[it.alu_opcode] == "mul":
        yield Breach(NOT_PORTABLE, "most hardware has no multiplication on the ALU")
    elif ALU_OPCODES[it.alu_opcode] == "shr" and it.use_imm and it.imm not in PORTABLE_SHIFTS:
        counts = f"{PORTABLE_SHIFTS[0]} to {PORTABLE_SHIFTS[-1]}"
        yield Breach(NOT_PORTABLE, f"hardware shifts by {counts}, not by {it.imm}; split the shift")


def breaches_in_steps(
    vta: Vta, it: Instruction, micro_ops: Array, steps: Array
) -> Iterator[Breach]:
    for name, addresses in zip(operands_of(it), steps, strict=True):
        yield from overrun(vta, name, int(addresses.max(initial=0)))
    dst, is_alu = steps[0], it.opcode == Opcode.ALU
    if is_alu and micro_ops[2].any():
        yield Breach(NOT_PORTABLE, "hardware adds the wgt field of an ALU micro-op to its src")
    if is_alu and it.use_imm and (steps[1] != dst).any():
        yield Breach(NOT_PORTABLE, "with an immediate, hardware needs src to equal dst")
    uses = {"writes it again": dst} | ({"reads it": steps[1]} if is_alu else {})
    for use, addresses in uses.items():
        for distance in range(1, WRITE_DISTANCE):
            for step in np.flatnonzero(addresses[distance:] == dst[:-distance])[:1]:
                clash = f"step {step} writes acc[{dst[step]}] and step {step + distance} {use}"
                yield Breach(HAZARD, f"{clash}; they must be {WRITE_DISTANCE} or more steps apart")
                return


def scratchpad_of(transfer: Instruction) -> str:
    return "acc" if transfer.memory_name in ("out", "acc8") else transfer.memory_name


def overrun(vta: Vta, name: str, last: int) -> Iterator[Breach]:
    if last >= (depth := vta.memories[name].depth):
        yield Breach(OUT_OF_RANGE, f"this reaches {name}[{last}], and {name} has {depth} elements")
