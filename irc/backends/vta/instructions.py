"""VTA's instructions and micro-ops, to and from their bits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from irc.arrays import Array
from irc.targets.vta import INSTRUCTION_BITS, Field, Vta

INSTRUCTION_BYTES = INSTRUCTION_BITS // 8
MICRO_OP = np.dtype("<u4")


class Opcode(IntEnum):
    LOAD, STORE, GEMM, FINISH, ALU = range(5)


MEMORIES = ("uop", "wgt", "inp", "acc", "out", "acc8")
ALU_OPCODES = ("min", "max", "add", "shr", "mul")
"""Each at its number in the encoding."""

_FORMATS: Mapping[int, str] = {
    Opcode.LOAD: "transfer",
    Opcode.STORE: "transfer",
    Opcode.GEMM: "gemm",
    Opcode.ALU: "alu",
}
_NEIGHBOURS = {"load": (None, "compute"), "compute": ("load", "store"), "store": ("compute", None)}


class Instruction(NamedTuple):
    """The fields of every format. Those that its own format lacks are zero."""

    opcode: int
    pop_prev: int = 0
    pop_next: int = 0
    push_prev: int = 0
    push_next: int = 0

    memory: int = 0
    sram: int = 0
    dram: int = 0
    y_size: int = 0
    x_size: int = 0
    x_stride: int = 0
    pad_top: int = 0
    pad_bottom: int = 0
    pad_left: int = 0
    pad_right: int = 0

    reset: int = 0
    uop_begin: int = 0
    uop_end: int = 0
    iter_out: int = 0
    iter_in: int = 0
    dst_out: int = 0
    dst_in: int = 0
    src_out: int = 0
    src_in: int = 0
    wgt_out: int = 0
    wgt_in: int = 0
    alu_opcode: int = 0
    use_imm: int = 0
    imm: int = 0

    @property
    def is_transfer(self) -> bool:
        return self.opcode in (Opcode.LOAD, Opcode.STORE)

    @property
    def is_kernel(self) -> bool:
        return self.opcode in (Opcode.GEMM, Opcode.ALU)

    @property
    def is_noop(self) -> bool:
        """Whether it does nothing but move tokens."""
        return self.is_transfer and not self.x_size

    @property
    def memory_name(self) -> str:
        return MEMORIES[self.memory] if self.memory < len(MEMORIES) else f"memory{self.memory}"

    @property
    def module(self) -> str:
        if self.opcode == Opcode.LOAD and self.memory_name in ("inp", "wgt"):
            return "load"
        return "store" if self.opcode == Opcode.STORE else "compute"

    @property
    def pops(self) -> list[str]:
        """The token queues that it takes from, such as `load to compute`."""
        pairs = zip(_NEIGHBOURS[self.module], (self.pop_prev, self.pop_next), strict=True)
        return [f"{other} to {self.module}" for other, is_set in pairs if other and is_set]

    @property
    def pushes(self) -> list[str]:
        pairs = zip(_NEIGHBOURS[self.module], (self.push_prev, self.push_next), strict=True)
        return [f"{self.module} to {other}" for other, is_set in pairs if other and is_set]

    @property
    def pads(self) -> tuple[int, int, int, int]:
        return self.pad_left, self.pad_top, self.pad_right, self.pad_bottom

    @property
    def padded_shape(self) -> tuple[int, int]:
        """The rows that a transfer has in its scratchpad, and their length."""
        left, top, right, bottom = self.pads
        return top + self.y_size + bottom, left + self.x_size + right

    @property
    def steps(self) -> int:
        return self.iter_out * self.iter_in * max(self.uop_end - self.uop_begin, 0)


def fields_of(vta: Vta, opcode: int) -> Mapping[str, Field]:
    return vta.formats[_FORMATS.get(opcode, "finish")]


def misfit(vta: Vta, instruction: Instruction) -> str | None:
    """What is wrong with the first value that its field cannot hold."""
    for name, field in fields_of(vta, instruction.opcode).items():
        if (value := int(getattr(instruction, name))) not in (values := field.values):
            holds = f"whose {field.width} bits hold {values[0]} to {values[-1]}"
            return f"{value} does not fit the field '{name}', {holds}"
    return None


def encode(vta: Vta, instructions: Iterable[Instruction]) -> bytes:
    """No value may be a `misfit`."""

    def word(instruction: Instruction) -> int:
        fields = fields_of(vta, instruction.opcode).items()
        return sum(getattr(instruction, name) % (1 << f.width) << f.offset for name, f in fields)

    return b"".join(word(each).to_bytes(INSTRUCTION_BYTES, "little") for each in instructions)


def decode(vta: Vta, stream: bytes) -> list[Instruction]:
    def value(word: int, field: Field) -> int:
        bits = word >> field.offset & (1 << field.width) - 1
        return bits - (bits >> field.width - 1 << field.width) if field.is_signed else bits

    def instruction(word: int) -> Instruction:
        fields = fields_of(vta, value(word, vta.formats["finish"]["opcode"]))
        return Instruction(**{name: value(word, field) for name, field in fields.items()})

    starts = range(0, len(stream), INSTRUCTION_BYTES)
    words = (int.from_bytes(stream[n : n + INSTRUCTION_BYTES], "little") for n in starts)
    return list(map(instruction, words))


def encode_micro_ops(vta: Vta, addresses: Array) -> Array:
    """`addresses` has the rows `dst`, `src` and `wgt`, and a column for each micro-op."""
    offsets = [[field.offset] for field in vta.formats["micro-op"].values()]
    return np.asarray((addresses << offsets).sum(axis=0), MICRO_OP)


def decode_micro_ops(vta: Vta, words: Array) -> Array:
    fields = vta.formats["micro-op"].values()
    return np.array([words >> f.offset & (1 << f.width) - 1 for f in fields], np.int32)
