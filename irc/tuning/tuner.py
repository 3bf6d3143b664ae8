"""Tuning a program: one search, or one for each kernel of a network and then one of the whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from time import monotonic

from irc.api.database import Entry
from irc.api.job import Job, job_of
from irc.api.scheduling import program_key
from irc.errors import Error, note
from irc.remarks import declined
from irc.schedule.cpu.layers import FUSION
from irc.schedule.schedule import Schedule
from irc.tuning.networks import Piece, pieces_of
from irc.tuning.records import Finding, Outcome, Task
from irc.tuning.search import Settings, are_all_illegal, default_of, search
from irc.tuning.spaces import Automatic, Written
from irc.tuning.tasks import task_of
from irc.wording import counted

_FOR_THE_WHOLE = 0.15
"""The share of a network's budget for choices between its kernels, where there are any."""
_LEAST_SECONDS = 5.0
"""Enough for some trials and a race. Where the budget is short, the cheapest kernels go without."""


def tune(
    job: Job, task: Task, schedule: Schedule | None, deadline: float, settings: Settings
) -> list[Finding]:
    """The last finding is the whole program's."""
    started = monotonic()
    default = default_of(task, settings)
    if schedule is not None:
        finding = search(task, Written(schedule, schedule.grid), default, deadline, settings)
        if are_all_illegal(finding.trials):
            raise _no_legal_point(finding)
        return [finding]
    compiling = monotonic() - started
    if not (pieces := pieces_of(job, task.options, settings.rig.cpu)):
        return [search(task, Automatic.over(default.knobs), default, deadline, settings)]

    between = [knob for knob in default.knobs if knob.knob == FUSION]
    spare = compiling + _FOR_THE_WHOLE * (deadline - monotonic()) * bool(between)
    findings = list(_tune_pieces(pieces, task, deadline - spare, settings))
    settled: dict[str, dict[str, str]] = {}
    for finding in (finding for finding in findings if finding.best.number):
        settled |= _choices(finding.best.outcome)
    whole = search(task, Automatic.over(between, settled), default, deadline, settings)
    return [*findings, whole]


def entries_of(job: Job, findings: Sequence[Finding], is_written: bool) -> Mapping[str, Entry]:
    """What a database should keep. Where the default won, that replaces what it had."""
    whole = findings[-1]
    about = {"seconds": whole.finals[whole.best.number], "default_seconds": whole.finals[0]}
    if is_written:
        steps = whole.best.outcome.schedule
        found: Entry = {"schedule": steps} if whole.best.number else {"choices": {}}
        return {program_key(job): {"name": whole.name, **found, **about}}
    # A schedule from an earlier search would go before these choices.
    entries: dict[str, Entry] = {program_key(job): {"name": whole.name, "choices": {}, **about}}
    chosen = whole.best.outcome
    searched = {
        knob.kernel
        for finding in findings
        for knob in finding.trials[0].outcome.knobs
        if len(finding.trials) > 1 and knob.name in finding.trials[0].values
    }
    for kernel, labels in _choices(chosen).items():
        if kernel not in searched:
            continue  # The budget left it out, so an earlier search knows better.
        name = next(knob.stage for knob in chosen.knobs if knob.kernel == kernel)
        entries[kernel] = {"name": name, "program": whole.name, "choices": labels, **about}
    return entries


def _no_legal_point(finding: Finding) -> Error:
    refused = finding.trials[1:]
    ((message, count),) = Counter(trial.outcome.message for trial in refused).most_common(1)
    example = next(trial.values for trial in refused if trial.outcome.message == message)
    point = " ".join(f"{name}={value}" for name, value in example.items())
    tried = f"{len(refused):,} of {finding.points:,}"
    commonest = f"the commonest refusal, {counted(count, 'time', commas=True)}"
    notes = [note(f"{commonest}{point and f', as at {point}'}: {message}")]
    return Error(
        f"no point of the schedule is legal, among the {tried} that were tried", None, notes
    )


def _tune_pieces(
    pieces: Sequence[Piece], whole: Task, deadline: float, settings: Settings
) -> Iterator[Finding]:
    """Each gets its share of the time that is left. The dearest go first."""
    timed = []
    for piece in pieces:
        try:
            task = task_of(piece.name, job_of(piece.module, whole.options), whole.options, None)
            default = default_of(task, settings)
        except Error as refusal:
            declined(refusal)
            continue
        timed.append(((default.seconds or 0) * piece.copies, piece, task, default))
    timed.sort(key=lambda each: -each[0])
    for at, (seconds, piece, task, default) in enumerate(timed):
        share = seconds / (sum(each[0] for each in timed[at:]) or 1)
        now = monotonic()
        until = min(deadline, now + max(_LEAST_SECONDS, share * (deadline - now)))
        yield search(task, Automatic.over(default.knobs), default, until, settings, piece.copies)


def _choices(outcome: Outcome) -> dict[str, dict[str, str]]:
    choices: dict[str, dict[str, str]] = {}
    for knob in outcome.knobs:
        choices.setdefault(knob.kernel, {})[knob.knob] = knob.label
    return choices
