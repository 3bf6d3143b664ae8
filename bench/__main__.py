"""Times irc beside ONNX Runtime, OpenVINO, ncnn and NumPy. Run it on an idle machine."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from bench.fusion import fusion_of
from bench.measure import Result, race
from bench.peers import has_ncnn
from bench.report import compile_table, fusion_table, plot, race_table, tuning_table
from bench.startup import startup_of
from bench.suites import COLD_COMPILES, CONV, FUSIONS, RACES
from bench.tuning import tuning_of
from irc.backends.cpu.runtime import Machine, available_threads
from irc.errors import Error, suggestion
from irc.files import write_file
from irc.tools.command import integer_in, run_command

_SUITES: dict[str, Collection[str]] = {
    **RACES,
    "fusion": FUSIONS,
    "compile": COLD_COMPILES,
    "tuning": CONV,
}
_NEEDED = ("huggingface_hub", "matplotlib", "onnx", "onnxruntime", "openvino", "threadpoolctl")


def _parser() -> ArgumentParser:
    parser = ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument(
        "suites",
        metavar="SUITE",
        nargs="*",
        help=f"any of {', '.join(_SUITES)} (default: all but the last)",
    )
    parser.add_argument(
        "--only", metavar="TEXT", default="", help="workloads with this in the name"
    )
    parser.add_argument("--threads", metavar="N", type=integer_in(1, 1024), help="(default: all)")
    parser.add_argument(
        "--rounds", metavar="N", type=integer_in(1, 100), default=3, help="turns each (default: 3)"
    )
    parser.add_argument(
        "--plot", type=Path, default=Path("build/bench.png"), help="(default: %(default)s)"
    )
    return parser


def _choose(suites: list[str], only: str) -> list[tuple[str, str]]:
    for suite in suites:
        if suite not in _SUITES:
            raise Error(f"unknown suite '{suite}'{suggestion(suite, _SUITES)}")
    wanted = dict.fromkeys(suites or [*_SUITES][:-1])
    chosen = [(suite, name) for suite in wanted for name in _SUITES[suite] if only in name]
    if not chosen:
        raise Error(f"no workload has '{only}' in its name")
    return chosen


def _bench(flags: Namespace) -> None:
    chosen = _choose(flags.suites, flags.only)
    if missing := [name for name in _NEEDED if find_spec(name) is None]:
        raise Error(f"{', '.join(missing)} not found; `make bench` installs what is needed")
    from threadpoolctl import threadpool_limits

    os.environ["IRC_CACHE_MB"] = "0"  # Compiles are cold, and the user's cache is left alone.
    threads = flags.threads or available_threads()
    threadpool_limits(threads)
    races: dict[str, list[Result]] = defaultdict(list)
    fusions, tunings, compiles, failures = {}, {}, {}, []
    # A bar that redrew itself would do so from a thread, in the middle of a turn.
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    status = Console(stderr=True, markup=False, highlight=False)
    if not has_ncnn():
        status.print("ncnn or pnnx is not installed, so ncnn is left out")
    with Progress(*columns, console=status, auto_refresh=False, transient=True) as progress:
        task = progress.add_task("", total=len(chosen))
        for done, (suite, name) in enumerate(chosen):
            progress.update(task, description=name, completed=done, refresh=True)
            if not status.is_terminal:
                status.print(f"[{done + 1}/{len(chosen)}] {suite}: {name}")
            try:
                if suite in RACES:
                    races[suite].append(race(name, RACES[suite][name](), threads, flags.rounds))
                elif suite == "tuning":
                    tunings[name] = tuning_of(CONV[name](), threads, flags.rounds)
                elif suite == "fusion":
                    fusions[name] = fusion_of(FUSIONS[name](), threads, flags.rounds)
                else:
                    compiles[name] = startup_of(COLD_COMPILES[name](), threads, flags.rounds)
            except Error as error:
                failures += [Error(f"{name} failed, and is left out of the results"), error]
    tables = fusion_table(fusions), compile_table(compiles), tuning_table(tunings)
    _show(
        races,
        [table for table in tables if table.rows],
        f"{Machine.host().cpu}, {threads} threads, f32",
        flags.plot,
    )
    if failures:
        raise Error.of_all(failures)


def _show(races: dict[str, list[Result]], tables: list[Table], title: str, to: Path) -> None:
    console = Console(highlight=False)
    console.print(f"{title}; ratio = the fastest peer's time / irc's time")
    for suite, results in races.items():
        console.print(race_table(suite, results))
    for table in tables:
        console.print(table)
    # The cost of a call is on another scale, and would flatten the rest.
    if plotted := {suite: results for suite, results in races.items() if suite != "call"}:
        to.parent.mkdir(parents=True, exist_ok=True)
        write_file(to, plot(plotted, title))
        console.print(f"plot: {to}", markup=False)


if __name__ == "__main__":
    sys.exit(run_command(_parser(), _bench))
