"""Finding what a step names in the IR."""

from __future__ import annotations

from collections.abc import Iterable
from weakref import ref

from xdsl.ir import BlockArgument, Operation, SSAValue

from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.loops import is_inside, loops_around, loops_of, stage_of
from irc.dialects.affine import ForOp, StageOp
from irc.dialects.building import OpT, error_at
from irc.errors import suggestion
from irc.transforms.editing import NamedOp, named_ops


def stages_in(function: Operation, *kinds: type[OpT]) -> list[tuple[str, OpT]]:
    """The ops of these kinds, each with the name of its stage."""
    found = (op for op in named_ops(function) if isinstance(op, kinds))
    return [(op.stage.data, op) for op in found]


def find_stage(function: Operation, name: str, *kinds: type[OpT]) -> OpT:
    found = stage_called(function, name, *kinds)
    return found or _named(function, "stage", name, stages_in(function, *kinds))


def stage_called(function: Operation, name: str, *kinds: type[OpT]) -> OpT | None:
    """The op of these kinds, if one alone has that name. Each step asks, so the answer is kept."""
    known: dict[str, list[ref[NamedOp]]] = vars(function).setdefault("_stages", {})
    ops = [op() for op in known.get(name, [])]
    if not ops or not all(op and op.stage.data == name and is_inside(op, function) for op in ops):
        known.clear()
        for named in named_ops(function):
            known.setdefault(named.stage.data, []).append(ref(named))
        ops = [op() for op in known.get(name, [])]
    found = [op for op in ops if isinstance(op, kinds)]
    return found[0] if len(found) == 1 else None


def find_loop(stage: StageOp, name: str) -> ForOp:
    return _named(stage, "loop", name, ((loop.label, loop) for loop in loops_of(stage)))


def find_loop_around(stage: StageOp, name: str) -> ForOp:
    """One of the stage's own loops, or else the nearest that it has been placed in."""
    is_own = any(loop.label == name for loop in loops_of(stage))
    around = (loop for loop in reversed(loops_around(stage)) if loop.label == name and not is_own)
    return next(around, None) or find_loop(stage, name)


def buffers_of(stage: StageOp, written: bool) -> list[SSAValue]:
    """The buffers that a stage itself reads or writes, in the order in which steps number them."""
    accesses = (access for access in accesses_in(stage) if written == access.WRITES)
    return list(dict.fromkeys(a.source for a in accesses if stage_of(a) is stage))


def find_buffer(stage: StageOp, key: str | int, written: bool) -> SSAValue:
    """By number, by the name in the text, or as `arg0` for the function's first argument."""
    buffers = buffers_of(stage, written)
    if isinstance(key, int) and 0 <= key < len(buffers):
        return buffers[key]
    found = [buffer for buffer in buffers if str(key).removeprefix("%") in _names(buffer)]
    if len(found) == 1:
        return found[0]
    known = ", ".join(f"{n} ({' or '.join(_names(b)) or 'unnamed'})" for n, b in enumerate(buffers))
    verb, count = "writes" if written else "reads", "more than one" if found else "no"
    raise error_at(stage, f"the stage {verb} {count} buffer '{key}'; it {verb}: {known or 'none'}")


def _names(buffer: SSAValue) -> list[str]:
    root = root_of(buffer)
    position = f"arg{root.index}" if isinstance(root, BlockArgument) else None
    return list(dict.fromkeys(filter(None, (buffer.name_hint, root.name_hint, position))))


def _named(scope: Operation, what: str, name: str, named: Iterable[tuple[str, OpT]]) -> OpT:
    candidates = list(named)
    found = [op for candidate, op in candidates if candidate == name]
    if len(found) > 1:
        raise error_at(found[1], f"more than one {what} is called '{name}'")
    if not found:
        known = dict(candidates)
        listed = f"; the {what}s are: {', '.join(known) or 'none'}"
        raise error_at(scope, f"there is no {what} '{name}'{listed}{suggestion(name, known)}")
    return found[0]
