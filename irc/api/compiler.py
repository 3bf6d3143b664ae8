"""`irc.compile`: from a source to a function that Python can call."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from irc.api.choices import TARGETS, Options, check_target, check_target_options, checked_threads
from irc.api.kernel import Kernel
from irc.api.models import deferred, is_onnx, load_model
from irc.errors import Error

if TYPE_CHECKING:
    from collections.abc import Callable

    from irc.api.cache import Entry
    from irc.api.database import Database
    from irc.api.job import Job
    from irc.api.modules import Source
    from irc.schedule.schedule import Schedule


def compile(
    source: Source,
    target: str = "cpu",
    entry: str | None = None,
    schedule: Schedule | os.PathLike[str] | None = None,
    threads: int | None = None,
    numerics: str = "fast",
    *,
    gpu: str | None = None,
    vta_config: os.PathLike[str] | str | None = None,
    trainium: str | None = None,
    nki_api: str | None = None,
    tuning: os.PathLike[str] | str | None = None,
) -> Kernel:
    """Compiles one function of `source`, which may be at any level of IR.

    CPU kernels are cached on disk, in `IRC_CACHE_DIR` or the user's cache folder.

    Args:
        source: IR text, the `Path` of a file of it, or a `ModuleOp`, which is left unchanged; or
            an ONNX model, as a `Path` or a `ModelProto`. Its symbolic dimensions are compiled at
            the first call with each shape.
        target: `cpu`; `cuda` for a GPU; `cuda-sim` for the same CUDA text on the CPU, with checks;
            `vta-sim` for the simulator of the VTA accelerator; `nki-sim` for that of Trainium's
            kernels; or `reference` for the NumPy interpreter.
        entry: the function's name; by default `main`, or else the only public function.
        schedule: steps to apply first, or the `Path` of a `.sched` file of them. The automatic
            scheduler does what they leave. The reference target ignores them.
        threads: for `cpu`; by default, as many as this process can run at once.
        numerics: `fast`, or `strict` to keep every rounding as it is written.
        gpu: for `cuda` and `cuda-sim`, the GPU to plan for: `sm_75`, `sm_80` or `sm_90`.
        vta_config: for `vta-sim`, the `vta_config.json` of a build other than the default.
        trainium: for `nki-sim`, `trn1` or the default `trn2`.
        nki_api: for `nki-sim`, the API of the kernel that runs: `legacy` or the default `current`.
        tuning: a database from `irc-tune`, whose choices replace the automatic scheduler's.

    Raises:
        irc.Error: for a mistake in any of these, with its place in the source.
    """
    check_target(target)
    threads = checked_threads(threads)
    own = {"gpu": gpu, "vta_config": vta_config, "trainium": trainium, "nki_api": nki_api}
    check_target_options(target, **own)
    options = Options.of(target, threads, numerics, own)
    database = database_of(tuning)
    cached = cache_entry(source, target, entry, schedule, threads, numerics, database)
    if cached and (kernel := cached.load()):
        return kernel
    if is_onnx(source):
        model = load_model(source)
        again = partial(cast("Callable[..., Kernel]", compile), tuning=tuning, **own)
        if model.is_static:
            return again(model.bind_symbols({}), target, entry, schedule, threads, numerics)
        return deferred(model, again, target, entry, schedule_of(schedule), threads, numerics)
    from irc.api.job import job_of

    given = schedule_of(schedule)
    job = replace(job_of(source, options, entry), tuning=database)
    return cached.build(job, given) if cached else build(job, given)


def cache_entry(
    source: object,
    target: str,
    entry: object,
    schedule: object,
    threads: int | None,
    numerics: str,
    tuning: Database | None = None,
) -> Entry | None:
    if target != "cpu":
        return None
    from irc.api.cache import Entry

    return Entry.of(source, entry, schedule, threads, numerics, tuning)


def build(job: Job, schedule: Schedule | None = None) -> Kernel:
    call = import_module(TARGETS[job.options.target]).build(job, schedule)
    return Kernel(call, job.signature, job.report, job.steps)


def database_of(path: object) -> Database | None:
    if path is None:
        return None
    if not isinstance(path, os.PathLike | str):
        raise Error(f"tuning must be the path of a database, got {type(path).__name__}")
    from irc.api.database import Database

    return Database.load(Path(path))


def schedule_of(schedule: Schedule | os.PathLike[str] | None) -> Schedule | None:
    if schedule is None:
        return None
    from irc.api.modules import expect
    from irc.schedule.schedule import Schedule

    if isinstance(schedule, os.PathLike):
        return Schedule.load(Path(schedule))
    expect("schedule", schedule, Schedule, "an irc.Schedule or the Path of a .sched file")
    return schedule
