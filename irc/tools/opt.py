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

from irc.errors import Error
from irc.files import write_file
from irc.tools.command import add_output_flag, new_parser, read_input, run_command
from irc.tools.expectations import check_diagnostics

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.passes import ModulePass

_SEPARATOR = "// -----"
_SWITCHES = {
    "--split-input-file": f"treat the parts between `{_SEPARATOR}` lines as separate inputs",
    "--verify-diagnostics": "succeed if the errors are those that expected-error comments name",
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
    for flag, help in _SWITCHES.items():
        parser.add_argument(flag, action="store_true", help=help)
    return parser


def _optimize(flags: Namespace) -> None:
    if flags.list_passes:
        write_file(flags.output, _pass_list())
        return
    optimizer = _Optimizer(flags)
    text, name = read_input(flags.input)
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

    def __init__(self, flags: Namespace) -> None:
        self._flags = flags
        self._passes = _passes_of(flags.pass_pipeline) if flags.pass_pipeline else ()
        self._seconds: dict[str, float] = defaultdict(float)

    def run(self, text: str, name: str, first_line: int) -> str:
        if not self._flags.verify_diagnostics:
            return self._transform(text, name, first_line)
        try:
            output, diagnostics = self._transform(text, name, first_line), None
        except Error as error:
            output, diagnostics = "", error.diagnostics
        check_diagnostics(diagnostics or (), text, name, first_line)
        return output

    def timing(self) -> str:
        total = sum(self._seconds.values())
        rows = (
            f"{seconds:9.4f}  {seconds / (total or 1):6.1%}  {name}"
            for name, seconds in [*self._seconds.items(), ("total", total)]
        )
        return "\n".join([f"{'seconds':>9}  {'share':>6}  step", *rows])

    def _transform(self, text: str, name: str, first_line: int) -> str:
        from irc.api.modules import parse_verified, to_text
        from irc.dialects.functions import set_numerics

        flags = self._flags
        with self._timed("parse"):
            module = parse_verified(text, name, first_line)
        set_numerics(module, flags.numerics)
        if self._passes:
            from irc.passes.manager import run_passes

            run_passes(module, self._passes, [self._after_pass])
        with self._timed("print"):
            generic, locations = flags.mlir_print_op_generic, flags.mlir_print_debuginfo
            return to_text(module, generic=generic, locations=locations).rstrip("\n") + "\n"

    def _after_pass(self, member: ModulePass, module: ModuleOp, seconds: float) -> None:
        from irc.passes.manager import verify_after
        from irc.syntax.printer import to_text

        flags = self._flags
        self._seconds[member.name] += seconds
        with self._timed("verify"):
            verify_after(member, module, seconds)
        if flags.mlir_print_ir_after_all:
            generic, locations = flags.mlir_print_op_generic, flags.mlir_print_debuginfo
            text = to_text(module, generic=generic, locations=locations, elide_constants=True)
            print(f"// -----// IR Dump After {member.name} //----- //", file=sys.stderr)
            print(text.rstrip("\n"), end="\n\n", file=sys.stderr)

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


def _passes_of(pipeline: str) -> Sequence[ModulePass]:
    from irc.passes.options import build_passes
    from irc.passes.registry import PASSES

    return build_passes(pipeline, PASSES)


def _pass_list() -> str:
    from irc.passes.options import summary_of, usage_of
    from irc.passes.registry import PASSES

    return "".join(f"{usage_of(kind)}\n    {summary_of(kind)}\n" for kind in PASSES.values())
