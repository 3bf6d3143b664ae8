"""What `--remarks` and `--check-each` say while passes run."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from irc.errors import Diagnostic

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from irc.api.job import Job
    from irc.dialects.elements import Array
    from irc.passes.manager import Hook


def print_remark(diagnostics: list[Diagnostic]) -> None:
    print(*diagnostics, sep="\n", file=sys.stderr)


@contextmanager
def checking(
    flags: Namespace, module: ModuleOp, arguments: Sequence[Array] | None = None
) -> Iterator[list[Hook]]:
    """The hooks of `--check-each`, for passes that are about to run on `module`."""
    if not flags.check_each:
        yield []
        return
    from irc.api.checking import ResultChecker

    checker = ResultChecker(module, _warn, arguments)
    yield [checker.after_pass]
    checker.finish()


@contextmanager
def watched(flags: Namespace, job: Job, arguments: Sequence[Array] | None = None) -> Iterator[None]:
    """Around the compiling of `job`. Only sound IR is run, so each pass is verified first."""
    from irc.passes.manager import verify_after

    with checking(flags, job.module, arguments) as hooks:
        job.hooks.extend([verify_after, *hooks] if hooks else [])
        yield


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
