"""Running a target's pipeline, under a user's schedule or what a tuning database has on record."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from xdsl.dialects.arith import ConstantOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from irc.api.database import Database
from irc.api.digests import digest_of
from irc.api.job import Job, phase
from irc.dialects.building import ops_in
from irc.errors import Diagnostic, Error
from irc.passes.manager import run_passes, verify_output
from irc.schedule.blame import blame_step
from irc.schedule.decisions import Question, deciding, following
from irc.schedule.recorder import recording
from irc.schedule.schedule import Schedule

Passes = Callable[[Schedule | None], Sequence[ModulePass]]
P = ParamSpec("P")
T = TypeVar("T")


def surviving_stale_entries(
    lower: Callable[Concatenate[Job, P], T],
) -> Callable[Concatenate[Job, P], T]:
    """Starts over without the database, if a target refuses what that had on record.

    An entry may be from another irc, or from a program that left its kernel more room.
    """

    @wraps(lower)
    def attempt(job: Job, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if job.tuning is None:
            return lower(job, *args, **kwargs)
        source = job.module.clone()
        try:
            return lower(job, *args, **kwargs)
        except Error as refusal:
            if not job.report.get("tuned"):
                raise
            reason = refusal.diagnostics[0].message
        job.module.detach_region(0).drop_all_references()
        job.module.add_region(source.detach_region(0))
        job.steps.clear()
        job.report["tuned"] = []
        lowered = lower(replace(job, tuning=None), *args, **kwargs)
        if job.remarks:
            message = f"'{job.tuning.name}' is left out, since its entries do not fit: {reason}"
            job.remarks([Diagnostic(message, None, "remark")])
        return lowered

    return attempt


def run_target_passes(job: Job, machine: str, passes: Passes, schedule: Schedule | None) -> None:
    """Under the user's schedule, or else any that is on record for `machine`."""
    run_and_finish(job, machine, passes, schedule, lambda _: None)


def run_and_finish(
    job: Job, machine: str, passes: Passes, schedule: Schedule | None, finish: Callable[[Job], T]
) -> T:
    """Steps that are each right may still make no kernel, which only their lowering can tell.

    So a refusal by the passes, or by the work that follows them, is moved to the step behind it.
    """
    source = None if schedule is None else job.module.clone()
    try:
        _run(job, machine, passes, schedule)
        return finish(job)
    except Error as error:
        if schedule is None or source is None:
            raise

        def repeat(part: Schedule) -> None:
            copy = replace(job, module=source.clone(), report={"compile_seconds": {}})
            run_passes(copy.module, passes(part))
            finish(copy)

        raise blame_step(error, schedule, repeat) from None


def _run(job: Job, machine: str, passes: Passes, schedule: Schedule | None) -> None:
    job.report["machine"] = machine + ", strict" * (job.report["numerics"] == "strict")
    tuned = nullcontext(schedule) if job.tuning is None else _tuned(job, job.tuning, schedule)
    with phase(job.report, "passes"), recording() as steps, tuned as given:
        run_passes(job.module, passes(given), job.hooks, job.remarks)
        verify_output(job.module, f"the pipeline for {machine}")
    job.steps.extend(steps)
    job.report["schedule"] = [str(step) for step in job.steps]


@contextmanager
def _tuned(job: Job, database: Database, schedule: Schedule | None) -> Iterator[Schedule | None]:
    machine = job.report["machine"]
    used: list[str] = job.report.setdefault("tuned", [])
    if schedule is None and (text := database.schedule(machine, program_key(job))):
        used.append(job.signature.name)
        schedule = Schedule.parse(text, f"<the schedule in {database.name}>")
    on_record = following(database.choices(machine))

    def choose(question: Question) -> str | None:
        if (label := on_record(question)) is not None and question.stage not in used:
            used.append(question.stage)
        return label

    with deciding(choose):
        yield schedule


def program_key(job: Job) -> str:
    """All that a schedule can refer to, so not the weights' values or where the source is."""
    numbers: dict[SSAValue, int] = {}
    facts = []
    for op in ops_in(job.function)[1:]:
        values = [(numbers.setdefault(v, len(numbers)), str(v.type)) for v in op.operands]
        numbers |= {result: len(numbers) + n for n, result in enumerate(op.results)}
        stated = {} if isinstance(op, ConstantOp) else op.properties
        described = sorted((key, str(value)) for key, value in stated.items())
        facts.append((op.name, values, [*map(str, op.result_types)], described))
    return digest_of(facts)[:24]
