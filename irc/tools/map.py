"""`irc-map`: maps a network onto a multi-core accelerator, and models what that costs."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from irc.extras import require_extra
from irc.limits import MAX_PRECISION, MAX_TILES
from irc.tools.command import add_entry_flag, input_parser, integer_in, run_command


def main() -> int:
    return run_command(_parser(), _map)


def _parser() -> ArgumentParser:
    parser = input_parser(
        "irc-map", "Maps a network onto a multi-core accelerator, fused and layer by layer."
    )
    add_entry_flag(parser)
    add = parser.add_argument
    add("--hardware", metavar="H.yaml", type=Path, required=True, help="the cores and their links")
    add(
        "--mapping",
        metavar="M.yaml",
        type=Path,
        help="the cores and cuts of each layer (default: any core, and automatic tiles)",
    )
    add(
        "--out",
        metavar="DIR",
        type=Path,
        required=True,
        help="where to write report.json, schedule.json and schedule.html",
    )
    add(
        "--allocation",
        metavar="1,2,2,2",
        type=_numbers,
        help="the core of each layer, or of each part of one, in place of a search",
    )
    add(
        "--objective",
        choices=("latency", "energy", "edp"),
        default="latency",
        help="which point of the Pareto front to take (default: latency)",
    )
    add(
        "--lag",
        metavar="N",
        type=integer_in(0, MAX_TILES),
        default=0,
        help="let each fused layer run N tiles ahead of the next (default: only as far as it must)",
    )
    add("--layer-by-layer", action="store_true", help="write that schedule, not the fused one")
    add(
        "--evaluations",
        metavar="N",
        type=integer_in(2, 10**6),
        help="the most allocations to try (default: 48 to 1024, by the number of tiles)",
    )
    add(
        "--seed",
        metavar="N",
        type=integer_in(0, 2**32 - 1),
        default=0,
        help="the seed of the search, and of the inputs of --check (default: 0)",
    )
    add(
        "--bits",
        metavar="A,W,S",
        type=_widths,
        default=(),
        help="the widths of activations, weights and sums, unless a node says (default: 8,8,16)",
    )
    add("--tile-costs", metavar="C.yaml", type=Path, help="costs to use in place of the model's")
    add("--check", action="store_true", help="execute the schedule, and compare with the reference")
    return parser


def _numbers(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r" *[0-9]{1,9} *(, *[0-9]{1,9} *)*", text):
        raise ArgumentTypeError(f"expected numbers with commas between them, got {text!r}")
    return tuple(map(int, text.split(",")))


def _widths(text: str) -> tuple[int, ...]:
    if len(widths := _numbers(text)) != 3 or not all(1 <= n <= MAX_PRECISION for n in widths):
        raise ArgumentTypeError(f"expected three widths from 1 to {MAX_PRECISION}, got {text!r}")
    return widths


def _map(flags: Namespace) -> None:
    require_extra("map", "irc-map", "yaml", "pymoo", "plotly")
    from irc.tools.mapping import run_mapping

    run_mapping(flags)
