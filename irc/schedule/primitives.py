"""What each step means: it looks its names up in the IR, and calls a transform."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from inspect import signature
from typing import TypeVar

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import accesses_in
from irc.analysis.loops import ancestors, loops_of, stage_of
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.building import OpT, error_at
from irc.dialects.indexed import AccessOp
from irc.dialects.names import merged_name, split_names
from irc.dialects.tensor import ComputeOp
from irc.errors import Error, note, suggestion
from irc.schedule.schedule import Step
from irc.transforms import layouts, loops, placement, storage
from irc.transforms.editing import function_of

StageT = TypeVar("StageT", ComputeOp, StageOp)


def _split(stage: StageOp, loop: str, factor: int) -> None:
    loops.split(find_loop(stage, loop), factor, *split_names(loop))


def _merge(stage: StageOp, outer: str, inner: str) -> None:
    loops.merge(find_loop(stage, outer), find_loop(stage, inner), merged_name(outer, inner))


def _reorder(stage: StageOp, first: str, *rest: str) -> None:
    loops.reorder([find_loop(stage, name) for name in (first, *rest)])


def _compute_at(stage: StageOp, host: str, loop: str) -> None:
    placement.compute_at(stage, find_loop(find_stage(function_of(stage), StageOp, host), loop))


def _cache_read(stage: StageOp, operand: int, loop: str) -> None:
    buffer = _buffer(stage, operand, lambda access: not access.WRITES)
    storage.cache_read(buffer, find_loop(stage, loop), f"{stage.stage.data}.cache")


def _cache_write(stage: StageOp, result: int, loop: str) -> None:
    buffer = _buffer(stage, result, lambda access: access.WRITES)
    storage.cache_write(buffer, find_loop(stage, loop), stage.stage.data)


def _factor(stage: StageOp, lanes: str, outermost: str) -> None:
    storage.factor_reduction(find_loop(stage, lanes), find_loop(stage, outermost), stage.stage.data)


def _marking(kind: LoopKind) -> Callable[..., None]:
    def mark(stage: StageOp, loop: str) -> None:
        loops.set_kind(find_loop(stage, loop), kind)

    return mark


def _pack(stage: ComputeOp, axis: str, size: int) -> None:
    layouts.pack_operands(stage, axis, size)


def _block(stage: ComputeOp, axis: str, size: int) -> None:
    layouts.block_axis(stage, axis, size)


TENSOR_PRIMITIVES: dict[str, Callable[..., None]] = {"pack": _pack, "block": _block}
LOOP_PRIMITIVES: dict[str, Callable[..., None]] = {
    "split": _split,
    "merge": _merge,
    "reorder": _reorder,
    "compute_at": _compute_at,
    "cache_read": _cache_read,
    "cache_write": _cache_write,
    "factor": _factor,
    "parallelize": _marking(LoopKind.PARALLEL),
    "unroll": _marking(LoopKind.UNROLLED),
    "vectorize": _marking(LoopKind.VECTOR),
}


def apply_step(function: Operation, step: Step) -> None:
    """Applies `step`, or raises an error that names it and leaves the IR as it was."""
    try:
        known = TENSOR_PRIMITIVES | LOOP_PRIMITIVES
        if step.primitive not in known:
            raise Error(f"unknown primitive '{step.primitive}'{suggestion(step.primitive, known)}")
        primitive = known[step.primitive]
        _check_arguments(primitive, step)
        if step.primitive in TENSOR_PRIMITIVES:
            primitive(find_stage(function, ComputeOp, step.stage), *step.arguments)
        else:
            stage = find_stage(function, StageOp, step.stage)
            primitive(stage, *step.arguments)
            for outer in (stage, *ancestors(stage)):
                if isinstance(outer, StageOp):
                    outer.scheduled = UnitAttr()
    except Error as error:
        first, *rest = error.diagnostics
        raise Error(first.message, first.position, [*rest, note(f"in the step: {step}")]) from None


def find_stage(function: Operation, kind: type[StageT], name: str) -> StageT:
    stages = [op for op in function.walk() if isinstance(op, kind)]
    return _named(function, "stage", name, ((stage.stage.data, stage) for stage in stages))


def buffers_of(stage: StageOp, wanted: Callable[[AccessOp], bool]) -> list[SSAValue]:
    """The buffers of a stage's own accesses, in the order in which steps number them."""
    own = (access for access in accesses_in(stage) if stage_of(access) is stage)
    return list(dict.fromkeys(access.source for access in own if wanted(access)))


def find_loop(stage: StageOp, name: str) -> ForOp:
    return _named(stage, "loop", name, ((loop.label, loop) for loop in loops_of(stage)))


def _buffer(stage: StageOp, number: int, wanted: Callable[[AccessOp], bool]) -> SSAValue:
    buffers = buffers_of(stage, wanted)
    if not 0 <= number < len(buffers):
        raise error_at(stage, f"expected a buffer's number under {len(buffers)}, got {number}")
    return buffers[number]


def _named(scope: Operation, what: str, name: str, named: Iterable[tuple[str, OpT]]) -> OpT:
    candidates = list(named)
    found = [op for candidate, op in candidates if candidate == name]
    if len(found) > 1:
        raise error_at(found[1], f"more than one {what} is called '{name}'")
    if not found:
        known = ", ".join(dict(candidates)) or "none"
        raise error_at(scope, f"there is no {what} '{name}'; the {what}s are: {known}")
    return found[0]


def _check_arguments(primitive: Callable[..., None], step: Step) -> None:
    _, *parameters = signature(primitive).parameters.values()
    expected = [parameter.annotation for parameter in parameters]
    if parameters[-1].kind is parameters[-1].VAR_POSITIONAL:
        expected[-1:] *= len(step.arguments) - len(expected) + 1
    if [type(argument).__name__ for argument in step.arguments] != expected:
        usage = ", ".join(str(parameter).replace("'", "") for parameter in parameters)
        raise Error(f"'{step.primitive}' takes a stage and then ({usage})")
