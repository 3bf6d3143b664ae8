"""VTA as the passes on `irc_accel` see it: its scratchpads, routes, intrinsics and tokens."""

from __future__ import annotations

from typing import NamedTuple

from irc.targets.accelerator import Accelerator, Intrinsic, Port, Route, Scratchpad
from irc.targets.vta import PORTABLE_SHIFTS, Vta

MOST_PADDING = 15
_IMMEDIATES = range(-(1 << 15), 1 << 15)
_LONGEST_SHIFT = PORTABLE_SHIFTS[-1]
_MOST_ADDS = 3
"""Enough for the half that rounds a shift by 17. Each is a pass over a whole tile."""


class AluOp(NamedTuple):
    opcode: str
    commutes: bool = True
    sign: int = 1
    """What the immediate is multiplied by."""


ALU_OPS = {
    "addi": AluOp("add"),
    "maxsi": AluOp("max"),
    "minsi": AluOp("min"),
    "subi": AluOp("add", commutes=False, sign=-1),
    "shrsi": AluOp("shr", commutes=False),
    "shli": AluOp("shr", commutes=False, sign=-1),
}
"""The multiplier is left out, as most builds of the hardware have none."""


def immediates_of(name: str, constant: int) -> list[int] | None:
    """The immediates with which the ALU does the op `name`, in turn. None if it cannot."""
    opcode, _, sign = ALU_OPS[name]
    if opcode != "shr":
        rest, parts = sign * constant, list[int]()
        while opcode == "add" and rest not in _IMMEDIATES and len(parts) < _MOST_ADDS - 1:
            parts.append(_IMMEDIATES[-1 if rest > 0 else 0])
            rest -= parts[-1]
        return [*parts, rest] if rest in _IMMEDIATES else None
    if not 0 <= constant < 32:
        return None
    whole, rest = divmod(constant, _LONGEST_SHIFT)
    return [sign * count for count in [_LONGEST_SHIFT] * whole + [rest] * (rest > 0 or not whole)]


def accelerator_of(vta: Vta) -> Accelerator:
    block, tile = range(vta.block, vta.block + 1), Port(("acc",), "*o")
    gemm = Intrinsic(
        "gemm",
        "compute",
        "out += muli(extsi(a), extsi(b))",
        {"out": tile, "a": Port(("inp",), "*k"), "b": Port(("wgt",), "*ok")},
        {"o": block, "k": block},
    )
    forms = {"reset": "out = #"}
    forms |= {f"{name}.immediate": f"out = {name}(out, #)" for name in ALU_OPS}
    forms |= {name: f"out = {name}(out, a)" for name, op in ALU_OPS.items() if op.commutes}
    others = (
        Intrinsic(name, "compute", form, {"out": tile, "a": tile}, {"o": block})
        for name, form in forms.items()
    )
    memories = {name: vta.memories[name] for name in ("inp", "wgt", "acc")}
    return Accelerator(
        "VTA",
        {name: Scratchpad(size * depth, size) for name, (size, depth) in memories.items()},
        (
            Route(None, "inp", "load", pads=True),
            Route(None, "wgt", "load"),
            Route(None, "acc", "compute", pads=True),
            Route("acc", None, "store", converts=("trunci",)),
        ),
        (gemm, *others),
        temporaries="acc",
        links=frozenset(
            link for end in ("load", "store") for link in ((end, "compute"), ("compute", end))
        ),
    )
