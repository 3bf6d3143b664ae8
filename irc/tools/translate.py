"""`irc-translate`: lowers what is left of a function, and emits its code as text."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from irc.files import write_file
from irc.tools.command import (
    add_compile_flags,
    add_output_flag,
    job_starter,
    new_parser,
    run_command,
)
from irc.tools.watching import watched


def main() -> int:
    parser = _parser()
    return run_command(parser, partial(_translate, parser))


def _parser() -> ArgumentParser:
    parser = new_parser("irc-translate", "Compiles a function and prints its code.")
    forms = parser.add_mutually_exclusive_group()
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


def _translate(parser: ArgumentParser, flags: Namespace) -> None:
    if not (flags.to_llvm or flags.to_asm or flags.emit_schedule):
        parser.error("one of the arguments --to-llvm --to-asm --emit-schedule is required")
    from irc.api.compiler import schedule_of
    from irc.api.cpu import lower, machine_of
    from irc.schedule.schedule import Schedule
    from irc.targets.cpu import cpu_target

    target, schedule = cpu_target(flags.cpu), schedule_of(flags.schedule)
    job = job_starter(flags)("cpu")
    with watched(flags, job):
        llvm = lower(job, target, schedule, flags.threads).llvm
    if flags.emit_schedule:
        write_file(flags.output, str(Schedule(job.steps)))
    else:
        write_file(flags.output, machine_of(target).assembly(llvm) if flags.to_asm else llvm)
