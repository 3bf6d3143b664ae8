"""Applying steps to a function, with errors at the steps' own lines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from inspect import Parameter, Signature, signature
from types import UnionType
from typing import Any, get_args, get_origin

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from irc.analysis.loops import ancestors, loops_of
from irc.dialects.affine import AllocOp, StageOp
from irc.dialects.building import location_at
from irc.dialects.layout import LayoutOp
from irc.dialects.tensor import ComputeOp
from irc.errors import Error, note, suggestion
from irc.schedule.lookup import find_stage, stage_called, stages_in
from irc.schedule.primitives import MARKS, ON_LOOPS, ON_TENSORS
from irc.schedule.schedule import Step
from irc.transforms.editing import NAMED_OPS
from irc.transforms.fusion import is_kept, keep

_UNSHAPING = ("inline", "compute_root", "compute_at", "fuse_layers")
"""The steps that say where a stage runs, and leave its own loops to the automatic scheduler."""
_is_marking = ContextVar("is_marking", default=False)


def apply_step(function: Operation, step: Step) -> Step:
    """Applies `step` at the level where its stage now is, or leaves the IR as it was.

    Gives the step with its stage named.
    """
    with _blaming(step):
        step = replace(step, stage=step.stage or _implied_stage(function, step))
        on_tensors = _is_on_tensors(function, step)
        kinds: Any = (ComputeOp, LayoutOp) if on_tensors else (StageOp,)
        primitive = (ON_TENSORS if on_tensors else ON_LOOPS)[step.primitive]
        _check_arguments(primitive, step)
        stage = find_stage(function, step.stage or "", *kinds)
        with nullcontext() if on_tensors else _marked(function, step):
            primitive(stage, *step.arguments, **step.options)
    if not on_tensors and stage.parent is not None:
        shaped = ancestors(stage) if step.primitive in _UNSHAPING else (stage, *ancestors(stage))
        for op in shaped:
            if isinstance(op, StageOp):
                op.scheduled = UnitAttr()
    return step


def apply_to_tensors(function: Operation, steps: Iterable[Step]) -> Iterator[Step]:
    """Applies the tensor-level steps, and saves the stages of the others from automatic choices."""
    steps = list(steps)
    for step in steps:
        with _blaming(step):
            on_tensors = _is_on_tensors(function, step)
            is_loops = _names_loops(function, step)
        if on_tensors or (step.primitive in ON_TENSORS and not is_loops):
            applied = apply_step(function, step)
            if step.primitive != "compute_root":  # It is applied again once the stage is loops.
                yield applied
    for step in (step for step in steps if step.primitive not in ON_TENSORS):
        host = step.arguments[0] if step.primitive == "compute_at" and step.arguments else None
        tensors: list[tuple[str, Any]] = stages_in(function, ComputeOp, LayoutOp)
        for name, op in tensors:
            owner = step.stage and step.stage.rpartition(".")[0]
            if step.stage is None or name in (step.stage, owner, host, step.options.get("stage")):
                keep(op, with_axes=True)


def apply_to_loops(function: Operation, steps: Iterable[Step]) -> Iterator[Step]:
    """Applies the loop-level steps. Marks go last, since a nest is fixed once it has one."""
    for step in sorted(steps, key=lambda step: step.primitive in MARKS):
        if step.primitive not in ON_TENSORS or _is_left_over(function, step):
            yield apply_step(function, step)


def _is_left_over(function: Operation, step: Step) -> bool:
    """Whether a step that exists at both levels names a stage that was never a tensor."""
    stage = dict(stages_in(function, StageOp)).get(step.stage or "")
    if stage is None or step.primitive not in ON_LOOPS or step.arguments:
        return False
    return not is_kept(stage)


def _is_on_tensors(function: Operation, step: Step) -> bool:
    if step.is_parametric:
        raise Error("this schedule has parameters; search them with irc-tune, or call its `bind`")
    if step.primitive not in ON_TENSORS | ON_LOOPS:
        hint = suggestion(step.primitive, ON_TENSORS | ON_LOOPS)
        raise Error(f"unknown step '{step.primitive}'{hint}")
    is_loops = step.primitive in ON_LOOPS and _names_loops(function, step)
    return step.primitive in ON_TENSORS and not is_loops


def _names_loops(function: Operation, step: Step) -> bool:
    found: Any = stage_called(function, step.stage or "", *NAMED_OPS)
    return isinstance(found, StageOp) if found else step.stage in dict(stages_in(function, StageOp))


def _implied_stage(function: Operation, step: Step) -> str:
    """The one stage that has the loops or axes that `step` names, less a reduction's helpers."""
    names = {name: {loop.label for loop in loops_of(s)} for name, s in stages_in(function, StageOp)}
    for name, op in stages_in(function, ComputeOp):
        names[name] = {*op.names, *(op.reduction.names if op.reduction else ())}
    mentioned = {*step.arguments, *step.options}
    stages = [name for name in names if name.rpartition(".")[0] not in names]
    found = [name for name in stages if names[name] & mentioned] or stages
    if len(found) != 1:
        raise Error(f"name this step's stage, as in `STAGE:`; the stages are: {', '.join(names)}")
    return found[0]


def at_step(error: Error, step: Step) -> Error:
    """Moves an error to the step's line, if it has one."""
    first, *notes = error.diagnostics
    if step.position is None:
        return error
    if first.position is not None and all(each.position is None for each in notes):
        notes.insert(0, note("it concerns this op", first.position))
    return Error(first.message, step.position, notes)


@contextmanager
def marking_new_ops() -> Iterator[None]:
    """A buffer or a stage that a step makes gets the step's place, as does an error about it."""
    token = _is_marking.set(True)
    try:
        yield
    finally:
        _is_marking.reset(token)


@contextmanager
def _marked(function: Operation, step: Step) -> Iterator[None]:
    if not _is_marking.get() or step.position is None:
        yield
        return
    earlier = set(function.walk())
    yield
    for new in set(function.walk()) - earlier:
        if isinstance(new, AllocOp | StageOp):
            for op in set(new.walk()) - earlier:
                op.location = location_at(step.position)


@contextmanager
def _blaming(step: Step) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise at_step(error, step) from None


def _check_arguments(primitive: Callable[..., None], step: Step) -> None:
    expected = _signature_of(primitive)
    try:
        given = expected.bind(None, *step.arguments, **step.options).arguments
    except TypeError as problem:
        raise Error(f"'{step.primitive}': {problem}") from None
    for name, value in list(given.items())[1:]:
        parameter = expected.parameters[name]
        many = parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        for each in (value.values() if isinstance(value, dict) else value) if many else [value]:
            if not _fits(each, parameter.annotation):
                wanted = "a name" if _fits("", parameter.annotation) else "an integer"
                raise Error(f"'{step.primitive}': expected {wanted} for {name}, got {each!r}")


@cache
def _signature_of(primitive: Callable[..., None]) -> Signature:
    return signature(primitive, eval_str=True)


def _fits(value: object, hint: Any) -> bool:
    if isinstance(hint, UnionType):
        return any(_fits(value, member) for member in get_args(hint))
    if get_origin(hint) is tuple:
        return isinstance(value, tuple) and all(_fits(item, get_args(hint)[0]) for item in value)
    return isinstance(value, hint)
