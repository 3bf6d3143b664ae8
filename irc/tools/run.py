"""`irc-run`: compiles a function and calls it; checks and times it if asked."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from irc.api.choices import TARGETS
from irc.tools.cluster import add_cluster_flags, check_cluster_flags
from irc.tools.command import (
    add_compile_flags,
    add_tuning_flag,
    check_target_flags,
    integer_in,
    new_parser,
    run_command,
)


def main() -> int:
    parser = _parser()
    return run_command(parser, partial(_run, parser))


def _parser() -> ArgumentParser:
    parser = new_parser("irc-run", "Compiles a function, calls it and sums up its results.")
    parser.add_argument("--target", choices=TARGETS, default="cpu", help="(default: cpu)")
    add_compile_flags(parser)
    add_tuning_flag(parser)
    inputs = parser.add_mutually_exclusive_group()
    inputs.add_argument(
        "--inputs", metavar="IN.npz", type=Path, help="arguments, named arg0, arg1 and so on"
    )
    inputs.add_argument(
        "--seed",
        metavar="N",
        type=integer_in(0, 2**64 - 1),
        default=0,
        help="the seed of the random arguments that are drawn otherwise (default: 0)",
    )
    parser.add_argument(
        "--outputs",
        metavar="OUT.npz",
        type=Path,
        help="save the results as out0, out1 and so on, and the arguments that were written",
    )
    parser.add_argument("--report", metavar="R.json", type=Path, help="save the kernel's report")
    parser.add_argument("--check", action="store_true", help="compare with the reference target")
    parser.add_argument("--benchmark", action="store_true", help="measure the speed")
    parser.add_argument("--profile", action="store_true", help="time each kernel, on a CPU")
    parser.add_argument(
        "--trace",
        metavar="T.json",
        type=Path,
        help="save an accelerator's modelled timeline for Perfetto, and a picture of it as T.svg",
    )
    parser.add_argument(
        "--dump",
        metavar="DIR",
        type=Path,
        help="save each of VTA's streams, with DRAM before and after it, in DIR/0, DIR/1 and so on",
    )
    parser.add_argument(
        "-o", dest="output", metavar="OUT", type=Path, help="where --emit-schedule writes"
    )
    add_cluster_flags(parser, "compile for the CPU of a worker of this scheduler, and run there")
    return parser


def _run(parser: ArgumentParser, flags: Namespace) -> None:
    if flags.output and not flags.emit_schedule:
        parser.error("-o goes with --emit-schedule; --outputs saves the results")
    if flags.profile and flags.target != "cpu":
        parser.error(f"--profile times compiled kernels, and the {flags.target} target has none")
    check_target_flags(parser, flags)
    check_cluster_flags(parser, flags)
    if flags.cluster and (flags.target != "cpu" or flags.profile):
        parser.error("--cluster goes with --target cpu, and without --profile")
    if flags.benchmark and flags.target.endswith("-sim"):
        parser.error("--benchmark would time the simulator, which says nothing of a device's speed")
    from irc.tools.trial import run_trial

    run_trial(flags)
