"""Runs passes one after another, and lets a caller watch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from time import perf_counter

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from irc.analysis.verify import verify
from irc.errors import Error
from irc.passes.pipeline import Pipeline

Hook = Callable[[ModulePass, ModuleOp, float], None]
"""Called after each pass with the pass, the module, and the seconds that the pass took."""


class InternalError(Exception):
    """A fault of irc's own. It is no `irc.Error`, since nothing that the user wrote is wrong."""


def run_passes(module: ModuleOp, passes: Iterable[ModulePass], hooks: Sequence[Hook] = ()) -> None:
    """Changes `module` in place. Hooks see the members of a pipeline, not the pipeline."""
    context = Context(allow_unregistered=True)
    for member in _members(passes):
        start = perf_counter()
        member.apply(context, module)
        seconds = perf_counter() - start
        for hook in hooks:
            hook(member, module, seconds)


def verify_after(member: ModulePass, module: ModuleOp, _seconds: float) -> None:
    """A hook that blames the pass for any fault in a module that was sound before it."""
    verify_output(module, f"pass '{member.name}'")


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
