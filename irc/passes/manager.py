"""Runs passes one after another, and lets a caller watch."""

from __future__ import annotations

import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from traceback import extract_tb

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from irc.analysis.verify import verify
from irc.collector import collecting_rarely
from irc.errors import Diagnostic, Error, Position, note
from irc.passes.pipeline import Pipeline
from irc.remarks import Listener, listening

Hook = Callable[[ModulePass, ModuleOp, float], None]
"""Called after each pass with the pass, the module, and the seconds that the pass took."""


class InternalError(Exception):
    """A fault of irc's own. It is no `irc.Error`, since nothing that the user wrote is wrong."""


@collecting_rarely()
def run_passes(
    module: ModuleOp,
    passes: Iterable[ModulePass],
    hooks: Sequence[Hook] = (),
    remarks: Listener | None = None,
    context: Callable[[], Context] = Context,
) -> None:
    """Changes `module` in place. Hooks see the members of a pipeline, not the pipeline.

    Each of the `remarks` ends with its pass's name. Only others' passes need a real `context`.
    """
    for member in _members(passes):
        start = perf_counter()
        with listening(partial(_sign, member.name, remarks)) if remarks else nullcontext():
            if is_foreign(type(member)):
                _apply_foreign(member, context(), module)
            else:
                member.apply(Context(allow_unregistered=True), module)
        seconds = perf_counter() - start
        for hook in hooks:
            hook(member, module, seconds)


def is_foreign(kind: type[ModulePass]) -> bool:
    return kind.__module__.partition(".")[0] != "irc"


def outside_error(summary: str, error: Exception) -> Error:
    """A fault in code that the user supplied, at the innermost line that is not a library's."""
    libraries = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib")))
    frames = [f for f in extract_tb(error.__traceback__) if not f.filename.startswith(libraries)]
    last = next((frame for frame in reversed(frames) if Path(frame.filename).is_file()), None)
    position = last and Position(last.filename, last.lineno or 1, (last.colno or 0) + 1)
    return Error(f"{summary}: {type(error).__name__}: {error}", position)


def verify_after(member: ModulePass, module: ModuleOp, _seconds: float) -> None:
    """A hook that blames the pass for any fault in a module that was sound before it."""
    try:
        verify_output(module, f"pass '{member.name}'")
    except InternalError as fault:
        if not is_foreign(type(member)) or not isinstance(cause := fault.__cause__, Error):
            raise
        notes = [note(each.message, each.position) for each in cause.diagnostics]
        raise Error(f"pass '{member.name}' produced invalid IR", None, notes) from None


def verify_output(module: ModuleOp, author: str) -> None:
    try:
        verify(module)
    except Error as error:
        raise InternalError(f"{author} produced invalid IR\n{error}") from error


def _members(passes: Iterable[ModulePass]) -> Iterator[ModulePass]:
    for member in passes:
        if isinstance(member, Pipeline):
            yield from _members(member.passes())
        else:
            yield member


def _apply_foreign(member: ModulePass, context: Context, module: ModuleOp) -> None:
    try:
        member.apply(context, module)
    except Error:
        raise
    except Exception as error:
        raise outside_error(f"pass '{member.name}' failed", error) from error


def _sign(name: str, listener: Listener, diagnostics: list[Diagnostic]) -> None:
    first, *notes = diagnostics
    listener([replace(first, message=f"{first.message} [{name}]"), *notes])
