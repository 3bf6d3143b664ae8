"""What surrounds each target's pipeline: the record of its steps, and a tuning database."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from xdsl.dialects.arith import ConstantOp
from xdsl.ir import SSAValue

from irc.api.database import Database
from irc.api.digests import digest_of
from irc.api.job import Job, phase
from irc.dialects.building import ops_in
from irc.schedule.decisions import Question, deciding, following
from irc.schedule.recorder import recording
from irc.schedule.schedule import Schedule


@contextmanager
def scheduling(job: Job, machine: str, schedule: Schedule | None) -> Iterator[Schedule | None]:
    """Surrounds a pipeline, and gives its schedule: the user's, or else any that is on record."""
    job.report["machine"] = machine + ", strict" * (job.report["numerics"] == "strict")
    tuned = nullcontext(schedule) if job.tuning is None else _tuned(job, job.tuning, schedule)
    with phase(job.report, "passes"), recording() as steps, tuned as given:
        yield given
    job.steps.extend(steps)


@contextmanager
def _tuned(job: Job, database: Database, schedule: Schedule | None) -> Iterator[Schedule | None]:
    machine = job.report["machine"]
    used: list[str] = job.report.setdefault("tuned", [])
    if schedule is None and (text := database.schedule(machine, program_key(job))):
        schedule = Schedule.parse(text, f"<the schedule in {database.name}>")
        used.append(job.signature.name)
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
