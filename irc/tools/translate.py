"""`irc-translate`: lowers what is left of a function, and emits its code as text."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from irc.files import write_file
from irc.tools.command import add_compile_flags, add_output_flag, new_parser, run_command, source_at


def main() -> int:
    return run_command(_parser(), _translate)


def _parser() -> ArgumentParser:
    parser = new_parser("irc-translate", "Compiles a function and prints its code.")
    forms = parser.add_mutually_exclusive_group(required=True)
    forms.add_argument("--to-llvm", action="store_true", help="LLVM IR, before LLVM's own passes")
    forms.add_argument("--to-asm", action="store_true", help="assembly")
    parser.add_argument(
        "--cpu",
        metavar="NAME",
        default="host",
        help="the processor, such as avx2, avx512 or neon (default: host)",
    )
    add_output_flag(parser)
    add_compile_flags(parser)
    return parser


def _translate(flags: Namespace) -> None:
    from irc.api.cpu import lower, machine_of
    from irc.api.job import start_job
    from irc.targets.cpu import cpu_target

    target = cpu_target(flags.cpu)
    job = start_job(source_at(flags.input), "cpu", flags.entry, flags.numerics)
    llvm = lower(job, target, None, flags.threads).llvm
    write_file(flags.output, machine_of(target).assembly(llvm) if flags.to_asm else llvm)
