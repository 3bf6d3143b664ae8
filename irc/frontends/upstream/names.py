"""Names for the stages and loops that the import makes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from irc.analysis.loops import ancestors
from irc.dialects.accel import InstructionOp
from irc.dialects.affine import ForOp, StageOp
from irc.dialects.building import Builder
from irc.dialects.gpu import LaunchOp
from irc.dialects.layout import LayoutOp
from irc.dialects.names import fresh_name, is_loop_name
from irc.dialects.scalars import SCALAR_OPS
from irc.dialects.tensor import ComputeOp

_LETTERS = "ijklmnpqrstuvwxy"
_FAMILIES = ("conv", "pool", "matmul")
_NAMED_BY_BODY = ("generic", "map", "reduce", "elementwise")
_STEMS = "add sub mul div rem neg max min and or xor cmp abs pow"
_STAGES = {
    "cast": r"ext.*|trunc[fi]|fpto.*|.itofp|.*cast.*",
    "shift": r"sh[lr].*",
    **{stem: rf"(floor|ceil)?{stem}(imum|num)?[su]?[fi]" for stem in _STEMS.split()},
}
"""The stage that is named after the scalar ops that match each pattern."""


def axis_names(rank: int) -> list[str]:
    return [_LETTERS[n] if n < len(_LETTERS) else f"i{n}" for n in range(rank)]


def stage_for_op(op: Operation) -> str:
    """A scalar op's name without its dialect and its type: `add` for `arith.addf`."""
    return _stage_for(op.name.partition(".")[2])


def _stage_for(name: str) -> str:
    return next((stage for stage, ops in _STAGES.items() if re.fullmatch(ops, name)), name)


def stage_for_structured(op: Operation, combiners: Sequence[str] | None) -> str:
    """The family of a named op, or what a body mainly does. `combiners` is empty for a fold."""
    name = op.name.partition(".")[2]
    if name not in _NAMED_BY_BODY:
        return next((family for family in _FAMILIES if family in name), name)
    body = [each for each in op.regions[0].block.ops if each.name in SCALAR_OPS]
    stages = [stage_for_op(each) for each in body]
    if combiners is not None:
        if combiners and combiners[0].startswith("add"):
            return "contract" if "mul" in stages else "sum"
        return _stage_for(combiners[0]) if combiners else "fold"
    functions = [stage_for_op(each) for each in body if each.name.startswith("math.")]
    arithmetic = [stage for stage in stages if stage != "cast"]
    return (functions or arithmetic or stages or ["copy"])[-1]


def loop_name(builder: Builder, hint: str | None) -> str:
    """The source's name for a loop's variable, or if that says nothing a letter for its depth."""
    if hint and is_loop_name(hint) and not re.fullmatch(r"arg\d+", hint):
        return hint
    owner = builder.block.parent_op()
    around = (
        [op.label for op in (owner, *ancestors(owner)) if isinstance(op, ForOp)] if owner else []
    )
    return next((letter for letter in _LETTERS[len(around) :] if letter not in around), "i")


def wrap_nests(function: Operation) -> None:
    """Puts each outermost loop that has no stage into one."""
    for loop in [op for op in function.walk() if isinstance(op, ForOp)]:
        if not any(
            isinstance(op, StageOp | ForOp | LaunchOp | InstructionOp) for op in ancestors(loop)
        ):
            builder = Builder.before(loop)
            builder.inside(builder.insert(StageOp("nest"))).move([loop])


def make_names_unique(function: Operation, written: Collection[Operation]) -> None:
    """Tells apart the function's stages, and each nest's loops.

    The `written` ops were in the source. They choose first, and their loops are never renamed.
    """
    stages = [op for op in function.walk() if isinstance(op, StageOp | ComputeOp | LayoutOp)]
    stages.sort(key=lambda op: op not in written)
    own = {op.stage.data for op in stages if op in written}
    taken: set[str] = set()
    for stage in stages:
        name = stage.stage.data
        # The versions of a scheduled tile share their stages' names.
        if name in taken and not (isinstance(stage, StageOp) and stage.scheduled is not None):
            name = fresh_name(name, taken | own)
        taken.add(name)
        stage.stage = StringAttr(name)
    for loop in function.walk():
        if isinstance(loop, ForOp) and _is_outermost(loop):
            _rename_loops((op for op in loop.walk() if isinstance(op, ForOp)), written)


def _is_outermost(loop: ForOp) -> bool:
    return not any(isinstance(op, ForOp) for op in ancestors(loop))


def _rename_loops(loops: Iterable[ForOp], written: Collection[Operation]) -> None:
    taken: set[str] = set()
    for loop in sorted(loops, key=lambda loop: loop not in written):
        if loop not in written:
            loop.loop_name = StringAttr(fresh_name(loop.label, taken))
        taken.add(loop.label)
