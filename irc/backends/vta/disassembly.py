"""An instruction stream as text."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from irc.arrays import Array
from irc.backends.vta.instructions import (
    ALU_OPCODES,
    MICRO_OP,
    Instruction,
    Opcode,
    decode,
    decode_micro_ops,
)
from irc.targets.vta import Vta


def disassemble(vta: Vta, stream: bytes, dram: Array) -> str:
    """A line for each instruction, and under a load of micro-ops a line for each of those."""
    lines = []
    for number, instruction in enumerate(decode(vta, stream)):
        lines.append(f"{number:6}  {instruction.module:8} {describe(instruction)}")
        if instruction.opcode == Opcode.LOAD and instruction.memory_name == "uop":
            lines += [f"{'':19}{line}" for line in _micro_ops(vta, instruction, dram)]
    return "".join(f"{line}\n" for line in lines)


def kind_of(instruction: Instruction) -> str:
    """Such as `load wgt`, `gemm` or `no-op`."""
    if instruction.is_noop:
        return "no-op"
    if instruction.opcode == Opcode.LOAD:
        return f"load {instruction.memory_name}"
    if instruction.opcode == Opcode.GEMM and instruction.reset:
        return "reset"
    is_known = instruction.opcode in list(Opcode)
    return Opcode(instruction.opcode).name.lower() if is_known else f"opcode{instruction.opcode}"


def describe(instruction: Instruction) -> str:
    pops = [f"pop {queue}" for queue in instruction.pops]
    return "; ".join([*pops, _action(instruction), *(f"push {q}" for q in instruction.pushes)])


def _action(it: Instruction) -> str:
    if it.is_kernel:
        return _kernel(it)
    if it.is_noop or not it.is_transfer:
        return kind_of(it)
    sram, dram = f"{it.memory_name}[{it.sram}]", f"dram[{it.dram}]"
    ends = f"load {dram} to {sram}" if it.opcode == Opcode.LOAD else f"store {sram} to {dram}"
    pads = f" pads{it.pads}" * any(it.pads)
    return f"{ends} size({it.x_size}, {it.y_size}) stride({it.x_stride}){pads}"


def _kernel(it: Instruction) -> str:
    name, factors = kind_of(it), f"dst({it.dst_out}, {it.dst_in})"
    if it.opcode == Opcode.ALU:
        name += f" {ALU_OPCODES[it.alu_opcode] if it.alu_opcode < len(ALU_OPCODES) else '?'}"
        name += f" imm {it.imm}" * it.use_imm
    if name != "reset":
        factors += f" src({it.src_out}, {it.src_in})"
    if name == "gemm":
        factors += f" wgt({it.wgt_out}, {it.wgt_in})"
    return f"{name} loops({it.iter_out}, {it.iter_in}) uop[{it.uop_begin}:{it.uop_end}] {factors}"


def _micro_ops(vta: Vta, load: Instruction, dram: Array) -> Iterator[str]:
    words = np.frombuffer(dram.data, MICRO_OP, dram.size // MICRO_OP.itemsize)
    addresses = decode_micro_ops(vta, words[load.dram : load.dram + load.x_size])
    for number, (dst, src, wgt) in enumerate(addresses.T.tolist(), load.sram):
        yield f"uop[{number}] = dst {dst}, src {src}, wgt {wgt}"
