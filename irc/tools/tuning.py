"""The work of `irc-tune`: what it reads, says as it goes, and leaves in its folder."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from math import inf
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from irc.api import database
from irc.api.choices import Options
from irc.api.timing import format_seconds
from irc.errors import Error
from irc.extras import require_extra
from irc.files import STANDARD_STREAM, make_folders, write_files
from irc.schedule.schedule import Schedule
from irc.tools.cluster import connect, print_note
from irc.tools.command import options_of, read_input
from irc.tools.interruption import deferring_ctrl_c
from irc.tuning.records import MODELLED, Finding, Result, Rig, Trial
from irc.wording import counted

if TYPE_CHECKING:
    from collections.abc import Callable

_BUDGET, _ENDLESS = 60, 1e9
_MOST_REFUSALS = 200
"""Illegal points are no trials, so without a budget nothing else would end a grid of them."""
_STOPPING = "stopping after this round and the finalists; Ctrl-C again ends it at once"
_SECONDS_BETWEEN_LINES = 10
"""Of progress, where there is no terminal to redraw."""


def count_points(path: Path) -> Schedule:
    schedule = Schedule.load(path)
    grid = schedule.grid
    size, meeting = counted(grid.size, "point", commas=True), "meets" if grid.count == 1 else "meet"
    print(f"{size}, of which {grid.count:,} {meeting} the constraints", flush=True)
    return schedule


def run_tuner(flags: Namespace, started: float) -> None:
    require_extra("tune", "irc-tune", "optuna", "plotly")
    budget = flags.budget or (_ENDLESS if flags.trials else _BUDGET)
    schedule = flags.schedule and count_points(flags.schedule)
    kept = flags.database or flags.out / "tuning.json"
    database.check_writable(kept)
    options = options_of(flags, flags.target)
    with ExitStack() as stack:
        # First, so that its processes start while the program is read.
        rig = stack.enter_context(closing(_rig(flags, options)))
        from irc.api.job import job_of
        from irc.api.modules import parse_verified
        from irc.tools.arrays import load_arguments
        from irc.tools.models import source_of
        from irc.tuning.history import History
        from irc.tuning.packages import check_linker, hat_files
        from irc.tuning.search import Settings
        from irc.tuning.tasks import task_of
        from irc.tuning.tuner import entries_of, tune

        if flags.hat:
            check_linker()
        is_piped = flags.input == STANDARD_STREAM
        source = parse_verified(*read_input(flags.input)) if is_piped else source_of(flags)
        job = job_of(source, options, flags.entry)
        arguments = flags.inputs and load_arguments(job.signature.arguments, flags.inputs)
        task = task_of("stdin" if is_piped else flags.input.stem, job, options, arguments)
        make_folders([flags.out])
        history = stack.enter_context(closing(History(flags.out / "trials.sqlite")))
        print(f"tuning {task.name!r} on {rig.machine}", flush=True)
        with _progress(started, budget) as show, deferring_ctrl_c(_STOPPING) as interruption:

            def on_trial(name: str, trials: Sequence[Trial]) -> None:
                interruption.is_deferred = True
                show(name, trials)

            settings = Settings(
                rig,
                history,
                flags.search,
                flags.seed,
                flags.trials,
                on_trial,
                is_stopped=lambda: interruption.has_come,
                most_refusals=_MOST_REFUSALS if budget == _ENDLESS else None,
            )
            findings = tune(job, task, schedule, started + budget, settings)

    result = Result(task.name, rig.machine, flags.target in MODELLED, findings)
    best = findings[-1].best.outcome
    _write(flags, result)
    database.update(kept, best.target, entries_of(job, findings, schedule is not None))
    if flags.hat:
        write_files(hat_files(job_of(job.module, options), options, result, flags.out))
    for finding in findings:
        print(_describe(finding, result.is_modelled))
        for trial in _faults_to_show(finding):
            outcome = trial.outcome
            print_note(
                f"trial {trial.number} of {finding.name}, {outcome.state}: {outcome.message}"
            )
    print(f"wrote best.sched, trials.csv and report.html in {flags.out}, and {kept}")
    if interruption.has_come:
        print_note("interrupted: these are the best so far, and the same command will go on")
        raise KeyboardInterrupt


def _rig(flags: Namespace, options: Options) -> Rig:
    if not flags.cluster:
        from irc.tuning.local import LocalRig

        return LocalRig(options, flags.time_limit, flags.jobs)
    from irc.tuning.cluster import ClusterRig
    from irc.tuning.machines import kind_of_machine

    with ExitStack() as on_failure:
        cluster = on_failure.enter_context(closing(connect(flags)))
        rig = ClusterRig(cluster, options, flags.time_limit, flags.jobs, print_note)
        if flags.hat and rig.machine != (own := kind_of_machine(options)):
            raise Error(
                f"--hat compiles for this machine, {own}, but the workers are {rig.machine}"
            )
        on_failure.pop_all()
    return rig


def _write(flags: Namespace, result: Result) -> None:
    from irc.tuning.report import report_html
    from irc.tuning.tables import trials_csv

    contents = {
        "best.sched": result.findings[-1].best.outcome.schedule,
        "trials.csv": trials_csv(result),
        "report.html": report_html(result),
    }
    write_files({flags.out / name: content for name, content in contents.items()})


@contextmanager
def _progress(started: float, budget: float) -> Iterator[Callable[[str, Sequence[Trial]], None]]:
    """It redraws only between trials, since a thread that did so would run beside a timing."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console, last = Console(stderr=True, highlight=False), (0.0, inf)
    with Live(console=console, auto_refresh=False, transient=True) as live:

        def show(name: str, trials: Sequence[Trial]) -> None:
            nonlocal last
            times = [t.outcome.seconds for t in trials if t.outcome.seconds is not None]
            now, best = monotonic(), min(times)
            clock = f"{now - started:.0f} s" + (f" of {budget:g}" if budget < _ENDLESS else "")
            line = Text(
                f"[{clock}] {name}: {len(times)} timed, best {format_seconds(best)}, "
                f"default {format_seconds(times[0])}"
            )
            if console.is_terminal:
                live.update(line, refresh=True)
            elif best != last[1] or now - last[0] > _SECONDS_BETWEEN_LINES:
                console.print(line, soft_wrap=True)
                last = now, best

        yield show


def _faults_to_show(finding: Finding) -> list[Trial]:
    """The first wrong result, or else the first fault of a search in which nothing else ran."""
    others = [trial for trial in finding.trials[1:] if trial.outcome.state != "repeat"]
    wrong = [trial for trial in others if trial.outcome.state == "wrong"]
    any_ran = any(trial.outcome.state == "ok" for trial in others)
    return (wrong if wrong or any_ran else others)[:1]


def _describe(finding: Finding, is_modelled: bool) -> str:
    states = Counter(trial.outcome.state for trial in finding.trials)
    others = "".join(f", {count} {state}" for state, count in states.items() if state != "ok")
    default, best = (format_seconds(finding.finals[n]) for n in (0, finding.best.number))
    verdict = f"{best} against the default's {default}, {finding.speedup:.2f} times as fast"
    verdict = verdict if finding.best.number else f"the default stays, at {default}"
    copies = f" (x{finding.copies})" * (finding.copies > 1)
    modelled = ", modelled" * is_modelled
    return f"{finding.name}{copies}: {states['ok']} timed{others}; {verdict}{modelled}"
