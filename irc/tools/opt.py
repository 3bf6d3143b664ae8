"""`irc-opt`: reads IR, runs passes on it, and prints it."""

from __future__ import annotations

import re
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING

from irc.errors import Diagnostic, Error
from irc.files import write_file
from irc.tools.command import add_output_flag, new_parser, read_input, run_command, spare_inputs
from irc.tools.expectations import check_diagnostics
from irc.tools.models import source_of
from irc.tools.watching import checking, print_remark

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.passes import ModulePass

    from irc.api.extensions import Extensions
    from irc.remarks import Listener

_SEPARATOR = "// -----"
_SWITCHES = {
    "--split-input-file": f"treat the parts between `{_SEPARATOR}` lines as separate inputs",
    "--verify-diagnostics": "succeed if the diagnostics are those that comments expect",
    "--mlir-print-op-generic": "print every op in the generic form",
    "--mlir-print-debuginfo": "print source locations",
    "--mlir-print-ir-after-all": "print the IR after each pass to standard error",
    "--mlir-timing": "print the time that each pass took to standard error",
    "--list-passes": "list the passes and their options",
}


def main() -> int:
    return run_command(_parser(), _optimize)


def _parser() -> ArgumentParser:
    parser = new_parser("irc-opt", "Runs passes on IR and prints the result.", needs_input=False)
    add_output_flag(parser)
    parser.add_argument(
        "--pass-pipeline",
        metavar="PASSES",
        default="",
        help="such as 'a,b{x=1,2 y=3}' or 'builtin.module(func.func(a))'",
    )
    parser.add_argument(
        "--load",
        metavar="MODULE",
        action="append",
        default=[],
        help="a Python module or .py file whose xDSL dialects and passes to add; may be repeated",
    )
    for flag, help in _SWITCHES.items():
        parser.add_argument(flag, action="store_true", help=help)
    return parser


def _optimize(flags: Namespace) -> None:
    from irc.api.extensions import Extensions

    extensions = Extensions(flags.load)
    if flags.list_passes:
        write_file(flags.output, _pass_list(extensions))
        return
    spare_inputs(flags, [flags.output], but="input")  # IR may be rewritten in place.
    optimizer = _Optimizer(flags, extensions)
    is_text = source_of(flags) is flags.input
    text, name = read_input(flags.input) if is_text else ("", str(flags.input))
    outputs, errors = [], []
    for first_line, part in _split(text) if flags.split_input_file else [(1, text)]:
        try:
            outputs.append(optimizer.run(part, name, first_line))
        except Error as error:
            errors.append(error)
    if flags.mlir_timing:
        print(optimizer.timing(), file=sys.stderr)
    if errors:
        raise Error.of_all(errors)
    write_file(flags.output, f"{_SEPARATOR}\n".join(outputs))


class _Optimizer:
    """Takes each part of the input from text to text, and keeps account of the time."""

    def __init__(self, flags: Namespace, extensions: Extensions) -> None:
        self._flags, self._extensions = flags, extensions
        self._passes = _passes_of(flags, extensions)
        self._seconds: dict[str, float] = defaultdict(float)

    def run(self, text: str, name: str, first_line: int) -> str:
        if not self._flags.verify_diagnostics:
            return self._transform(text, name, first_line, print_remark)
        diagnostics: list[Diagnostic] = []
        try:
            output = self._transform(text, name, first_line, diagnostics.extend)
        except Error as error:
            output = ""
            diagnostics += error.diagnostics
        check_diagnostics(diagnostics, text, name, first_line)
        return output

    def timing(self) -> str:
        total = sum(self._seconds.values())
        rows = (
            f"{seconds:9.4f}  {seconds / (total or 1):6.1%}  {name}"
            for name, seconds in [*self._seconds.items(), ("total", total)]
        )
        return "\n".join([f"{'seconds':>9}  {'share':>6}  step", *rows])

    def _transform(self, text: str, name: str, first_line: int, listener: Listener) -> str:
        from irc.analysis.verify import verify
        from irc.api.modules import module_of
        from irc.dialects.functions import set_numerics
        from irc.syntax.parser import parse

        flags = self._flags
        with self._timed("parse"):
            source = source_of(flags)
            module = parse(text, name, first_line) if source is flags.input else module_of(source)
            self._extensions.realize(module)
            verify(module)
        set_numerics(module, flags.numerics)
        if flags.emit_schedule:
            from irc.schedule.recorder import recording
            from irc.schedule.schedule import Schedule

            with recording() as steps:
                self._run_passes(module, listener)
            return str(Schedule(steps))
        self._run_passes(module, listener)
        with self._timed("print"):
            return self._text(module)

    def _run_passes(self, module: ModuleOp, listener: Listener) -> None:
        from irc.passes.manager import run_passes

        remarks = listener if self._flags.remarks else None
        with checking(self._flags, module) as checks:
            hooks = [self._after_pass, *checks]
            run_passes(module, self._passes, hooks, remarks, lambda: self._extensions.context)

    def _text(self, module: ModuleOp, elide: bool = False) -> str:
        from irc.frontends.xdsl import printable
        from irc.syntax.printer import to_text

        generic, locations = self._flags.mlir_print_op_generic, self._flags.mlir_print_debuginfo
        with printable(module) as copy:
            text = to_text(copy, generic=generic, locations=locations, elide_constants=elide)
        return text.rstrip("\n") + "\n"

    def _after_pass(self, member: ModulePass, module: ModuleOp, seconds: float) -> None:
        from irc.passes.manager import verify_after

        self._seconds[member.name] += seconds
        with self._timed("verify"):
            verify_after(member, module, seconds)
        if self._flags.mlir_print_ir_after_all:
            print(f"// -----// IR Dump After {member.name} //----- //", file=sys.stderr)
            print(self._text(module, elide=True), file=sys.stderr)

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self._seconds[step] += perf_counter() - start


def _split(text: str) -> Iterator[tuple[int, str]]:
    """Each part, and the number of its first line."""
    line = 1
    for part in re.split(rf"(?m)^[ \t]*{_SEPARATOR}[ \t]*$\n?", text):
        yield line, part
        line += part.count("\n") + 1


def _passes_of(flags: Namespace, extensions: Extensions) -> Sequence[ModulePass]:
    passes: Sequence[ModulePass] = ()
    if pipeline := flags.pass_pipeline or ("irc-cpu" if flags.emit_schedule else ""):
        from irc.passes.options import build_passes

        passes = build_passes(pipeline, extensions)
    if flags.schedule is None:
        return passes
    from irc.passes.targets import with_schedule

    return with_schedule(passes, str(flags.schedule))


def _pass_list(extensions: Extensions) -> str:
    from irc.passes.options import summary_of, usage_of

    return "".join(f"{usage_of(kind)}\n    {summary_of(kind)}\n" for kind in extensions.values())
