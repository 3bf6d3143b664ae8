"""`irc.run_pipeline`: passes on a module, in place."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from warnings import warn

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from irc.analysis.verify import verify
from irc.api.extensions import Extensions
from irc.api.modules import expect
from irc.errors import Error
from irc.passes.manager import run_passes, verify_after
from irc.passes.options import build_passes
from irc.remarks import Listener


def run_pipeline(
    module: ModuleOp,
    pipeline: str | Sequence[str | ModulePass],
    *,
    check_each: bool = False,
    remarks: Listener | None = None,
) -> None:
    """Runs passes on `module`, in place, and verifies it after each.

    Args:
        module: from `irc.parse`, or built with xDSL's own classes.
        pipeline: text such as `irc-import,irc-tile{sizes=4,4}`, or a list of texts and passes.
        check_each: run the program after every pass, and raise at the first that changes its
            result. A function that cannot be run gives a `UserWarning`.
        remarks: called with each remark and its notes, as a list of diagnostics.
    """
    expect("module", module, ModuleOp, "a ModuleOp, as irc.parse gives")
    if remarks is not None and not callable(remarks):
        raise Error(f"remarks must be a function, got {type(remarks).__name__}")
    extensions, passes = Extensions(), []
    for part in pipeline if isinstance(pipeline, list | tuple) else [pipeline]:
        if isinstance(part, ModulePass):
            passes.append(part)
        else:
            expect("pipeline", part, str, "a str, or a list of them and of passes")
            passes += build_passes(str(part), extensions)
    verify(module)
    run = partial(run_passes, module, passes, remarks=remarks, context=lambda: extensions.context)
    if not check_each:
        run([verify_after])
        return
    from irc.api.checking import ResultChecker

    checker = ResultChecker(module, warn)
    run([verify_after, checker.after_pass])
    checker.finish()
