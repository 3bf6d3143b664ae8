"""`irc-tune`: searches for the fastest schedule of a program."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from math import isfinite
from pathlib import Path
from time import monotonic

from irc.tools.cluster import add_cluster_flags, check_cluster_flags
from irc.tools.command import (
    add_compile_flags,
    add_numerics_flag,
    check_target_flags,
    input_parser,
    integer_in,
    run_command,
)
from irc.tuning.records import TARGETS


def main() -> int:
    parser = _parser()
    return run_command(parser, partial(_tune, parser, monotonic()))


def _parser() -> ArgumentParser:
    parser = input_parser("irc-tune", "Searches for a program's fastest schedule.")
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, help="where the results go, and a search resumes from")
    add("--budget", metavar="SECONDS", type=_seconds, help="how long to run (default: 60)")
    add("--trials", metavar="N", type=integer_in(1, 10**9), help="the most, with earlier runs'")
    add(
        "--schedule",
        metavar="FILE",
        type=Path,
        help="a .sched file with parameters (default: the automatic scheduler's own choices)",
    )
    add("--count", action="store_true", help="only count the points of the schedule's grid")
    add(
        "--search",
        choices=("guided", "grid", "random"),
        default="guided",
        help="(default: %(default)s)",
    )
    add("--seed", metavar="N", type=integer_in(0, 2**64 - 1), default=0, help="of the search")
    add("--target", choices=TARGETS, default="cpu", help="(default: %(default)s)")
    add_numerics_flag(parser)
    add_compile_flags(parser)
    add("--inputs", metavar="IN.npz", type=Path, help="the arguments (default: random ones)")
    add(
        "--database",
        metavar="FILE",
        type=Path,
        help="the tuning database to add to (default: DIR/tuning.json)",
    )
    add(
        "--time-limit",
        metavar="SECONDS",
        type=_seconds,
        default=120,
        help="for each of a trial's compile, check and timing (default: %(default)s)",
    )
    add(
        "--hat",
        action="store_true",
        help="also write the best as a HAT package, DIR/tuned_NAME.hat",
    )
    add("--jobs", metavar="N", type=integer_in(1, 256), help="processes that compile at once")
    add_cluster_flags(parser, "run the trials on the workers of this scheduler")
    return parser


def _seconds(text: str) -> float:
    if not (isfinite(seconds := float(text)) and 0 < seconds <= 1e6):
        raise ArgumentTypeError(f"must be over 0 and at most a million, got {text}")
    return seconds


def _tune(parser: ArgumentParser, started: float, flags: Namespace) -> None:
    if flags.count and not flags.schedule:
        parser.error("--count goes with --schedule")
    if not flags.count and flags.out is None:
        parser.error("the following arguments are required: --out")
    if flags.hat and flags.target != "cpu":
        parser.error("--hat goes with --target cpu")
    check_target_flags(parser, flags, TARGETS)
    check_cluster_flags(parser, flags)
    from irc.tools.tuning import count_points, run_tuner

    if flags.count:
        count_points(flags.schedule)
    else:
        run_tuner(flags, started)
