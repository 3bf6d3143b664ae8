"""What the compiler and the simulator know about a build of VTA, from its `vta_config.json`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from irc.errors import Error, Position, SourceName, suggestion
from irc.files import read_file

INSTRUCTION_BITS, MICRO_OP_BITS, WORD_BITS = 128, 32, 64
PAGE_BYTES, STREAM_BYTES, ADDRESS_SPACE = 1 << 12, 1 << 25, 1 << 32
COMMAND_QUEUE = 512
TOKEN_QUEUE = 255
"""What the smaller of the two hardware designs can count."""
WRITE_DISTANCE = 3
"""The fewest steps between two writes of one instruction to the same accumulator."""
PORTABLE_SHIFTS = range(-16, 16)
_CHISEL_MICRO_OPS = 2048
_HLS_BOARDS = ("pynq", "ultra96", "zcu104")


class Memory(NamedTuple):
    """Addresses, sizes and strides count elements of this many bytes."""

    element_bytes: int
    depth: int

    @property
    def index_bits(self) -> int:
        return self.depth.bit_length() - 1


class Field(NamedTuple):
    offset: int
    width: int
    is_signed: bool = False

    @property
    def values(self) -> range:
        low = -(1 << self.width - 1) if self.is_signed else 0
        return range(low, low + (1 << self.width))


@dataclass(frozen=True)
class Timing:
    """In cycles. The bus, the clock and the two steps are documented; the rest are assumptions."""

    megahertz: int
    bus_bytes: int
    gemm_step: int = 1
    alu_step: int = 2
    instruction: int = 8
    """To decode an instruction, move its tokens, and fill and drain a pipeline."""
    dma_latency: int = 32
    """From a transfer's start to its first byte."""
    dma_row: int = 2
    """Each row is a burst of its own, and holds the bus this much longer than its bytes do."""
    pad_element: int = 1


_SLOW_BOARD, _FAST_BOARD = Timing(100, 8), Timing(333, 16)
BOARDS = {
    **dict.fromkeys(("sim", "tsim", "pynq", "de10nano", "intelfocl"), _SLOW_BOARD),
    **dict.fromkeys(("ultra96", "zcu104"), _FAST_BOARD),
}


@dataclass(frozen=True)
class Vta:
    """Each field is a key of the configuration. Those that start with `log` are powers of two."""

    target: str = "sim"
    log_block: int = 4
    log_uop_buff_size: int = 15
    log_inp_buff_size: int = 15
    log_wgt_buff_size: int = 18
    log_acc_buff_size: int = 17
    """Where it was read from."""

    @property
    def block(self) -> int:
        """The lanes of an input and of an accumulator. A weight is `block` rows of `block`."""
        return 1 << self.log_block

    @property
    def sizes(self) -> tuple[int, ...]:
        """The fields that start with `log`, in order."""
        return tuple(getattr(self, key.lower()) for key in _SIZES)

    @property
    def usable_micro_ops(self) -> int:
        """Those of one launch. The design behind tsim has a memory of one size, whatever is set."""
        depth = self.memories["uop"].depth
        return min(depth, _CHISEL_MICRO_OPS) if self.target == "tsim" else depth

    @property
    def timing(self) -> Timing:
        return BOARDS[self.target]

    @cached_property
    def memories(self) -> Mapping[str, Memory]:
        """A store reads `out`, which holds the low byte of each lane of `acc`."""
        sizes = {"uop": 4, "wgt": self.block**2, "inp": self.block, "acc": 4 * self.block}
        found = {
            name: Memory(size, (1 << getattr(self, f"log_{name}_buff_size")) // size)
            for name, size in sizes.items()
        }
        return found | {"out": Memory(self.block, found["acc"].depth)}

    @cached_property
    def formats(self) -> Mapping[str, Mapping[str, Field]]:
        """The fields of a `transfer`, a `gemm`, an `alu`, a `finish` and a `micro-op`."""
        uop, wgt, inp, acc, _ = (memory.index_bits for memory in self.memories.values())
        common = {"opcode": 3, "pop_prev": 1, "pop_next": 1, "push_prev": 1, "push_next": 1}
        transfer = {"memory": 3, "sram": 16, "dram": 32, "y_size": 16, "x_size": 16, "x_stride": 16}
        pads = {"pad_top": 4, "pad_bottom": 4, "pad_left": 4, "pad_right": 4}
        loops = {"reset": 1, "uop_begin": uop, "uop_end": uop + 1, "iter_out": 14, "iter_in": 14}
        kernel = common | loops | {"dst_out": acc, "dst_in": acc}
        gemm = {"src_out": inp, "src_in": inp, "wgt_out": wgt, "wgt_in": wgt}
        alu = {"src_out": acc, "src_in": acc, "alu_opcode": 3, "use_imm": 1, "imm": 16}
        return {
            "transfer": _laid_out(common | transfer | pads),
            "gemm": _laid_out(kernel | gemm),
            "alu": _laid_out(kernel | alu),
            "finish": _laid_out(common),
            "micro-op": _laid_out({"dst": acc, "src": max(inp, acc), "wgt": wgt}),
        }


def _laid_out(widths: Mapping[str, int]) -> dict[str, Field]:
    """As C lays out bit fields: one that would cross into the next word starts there."""
    fields, offset = {}, 0
    for name, width in widths.items():
        if offset % WORD_BITS + width > WORD_BITS:
            offset += -offset % WORD_BITS
        fields[name] = Field(offset, width, is_signed=name == "imm")
        offset += width
    return fields


_VERSION = "0.0.2"
_FIXED = {"LOG_INP_WIDTH": 3, "LOG_WGT_WIDTH": 3, "LOG_ACC_WIDTH": 5, "LOG_BATCH": 0}
_SIZES = ("LOG_BLOCK", *(f"LOG_{name}_BUFF_SIZE" for name in ("UOP", "INP", "WGT", "ACC")))
_LARGEST_LOG, _LARGEST_LOG_BLOCK = 30, 6
"""The runtime needs a weight to fit a page."""


def vta_target(path: Path | str | Vta | None = None) -> Vta:
    """The build that is given or that a `vta_config.json` describes, or else the default one."""
    if path is None or isinstance(path, Vta):
        return path or Vta()
    config = _Config(Path(path))
    if config.entries.get("HW_VER", _VERSION) != _VERSION:
        raise config.error("HW_VER", f"irc knows the encoding of HW_VER {_VERSION} only")
    if (board := config.get("TARGET")) not in list(BOARDS):
        hint = suggestion(str(board), BOARDS)
        raise config.error("TARGET", f"unknown TARGET, expected {', '.join(BOARDS)}{hint}")
    for key, value in _FIXED.items():
        if config.integer(key) != value:
            what = "8-bit inputs and weights, 32-bit accumulators and a batch of 1"
            raise config.error(key, f"{key} must be {value}: irc supports {what}")
    sizes: dict[str, Any] = {key.lower(): config.integer(key) for key in _SIZES}
    vta = Vta(board, **sizes)
    check_encodable(vta, config.error)
    return vta


def check_encodable(vta: Vta, error: Callable[[str, str], Error]) -> None:
    """`error` takes the key that is at fault, and a message."""
    for key, size in zip(_SIZES, vta.sizes, strict=True):
        most = _LARGEST_LOG_BLOCK if key == "LOG_BLOCK" else _LARGEST_LOG
        if not 0 <= size <= most:
            raise error(key, f"{key} must be from 0 to {most}")
    keys = {name: f"LOG_{name.upper()}_BUFF_SIZE" for name in ("uop", "wgt", "inp", "acc")}
    addresses = len(vta.formats["transfer"]["sram"].values)
    for name, key in keys.items():
        size, depth = vta.memories[name]
        if depth < 2:
            raise error(key, f"{key} leaves no room for two elements of {size} bytes")
        if depth > addresses:
            message = f"{key} gives {depth} elements, and the field 'sram' can address {addresses}"
            raise error(key, f"this configuration cannot be encoded: {message}")
    for kind in reversed(list(vta.formats)):
        if overrun := _overrun(vta, kind):
            widths = ", ".join(f"{n} {vta.memories[n].index_bits}" for n in keys)
            nearest = min(keys, key=lambda n: (_halvings(vta, n, kind), -vta.memories[n].depth))
            message = f"this configuration cannot be encoded: {overrun} (index bits: {widths})"
            raise error(keys[nearest], message)
    if vta.target in _HLS_BOARDS and vta.memories["acc"].depth > vta.memories["inp"].depth:
        reason = f"{vta.target} sizes a micro-op's 'src' for the inputs alone, unlike the runtime"
        raise error(keys["acc"], f"there are more accumulators than inputs, and {reason}")


def _overrun(vta: Vta, kind: str) -> str | None:
    bits = MICRO_OP_BITS if kind == "micro-op" else INSTRUCTION_BITS
    for name, (offset, width, _) in vta.formats[kind].items():
        if offset + width > bits:
            return f"the {kind} field '{name}' would end at bit {offset + width} of {bits}"
    return None


def _halvings(vta: Vta, memory: str, kind: str) -> float:
    """How often that memory alone must be halved for the format `kind` to fit."""
    key = f"log_{memory}_buff_size"
    for count in range(1, vta.memories[memory].index_bits):
        if not _overrun(replace(vta, **{key: getattr(vta, key) - count}), kind):
            return count
    return inf


class _Config:
    def __init__(self, path: Path) -> None:
        data = read_file(path)
        self._file = SourceName.of(str(path), data.decode(json.detect_encoding(data), "replace"))
        try:
            self.entries: dict[str, Any] = json.loads(self._file.text)
        except json.JSONDecodeError as problem:
            position = Position(self._file, problem.lineno, problem.colno)
            raise Error(f"this is not JSON: {problem.msg.lower()}", position) from None
        except (ValueError, RecursionError):
            raise self.error("", "a value is too long or too deeply nested") from None
        if not isinstance(self.entries, dict):
            raise self.error("", "expected a JSON object with the keys of vta_config.json")

    def get(self, key: str) -> Any:
        if key not in self.entries:
            raise self.error(key, f"the key {key} is missing")
        return self.entries[key]

    def integer(self, key: str) -> int:
        if type(value := self.get(key)) is not int:
            raise self.error(key, f"{key} must be an integer")
        return value

    def error(self, key: str, message: str) -> Error:
        found = re.search(f'"{key}"', self._file.text)
        lines = self._file.text[: found.start() if found else 0].split("\n")
        return Error(message, Position(self._file, len(lines), len(lines[-1]) + 1))
