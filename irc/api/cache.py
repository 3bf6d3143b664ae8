"""Compiled CPU kernels on disk. A hit imports no parser, no pass and no part of xDSL."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import perf_counter
from typing import TYPE_CHECKING

from irc.api.digests import compiler_digest, digest_of, schedule_digest, source_digest
from irc.api.kernel import Kernel
from irc.api.package import Package
from irc.api.store import Store
from irc.backends.cpu.runtime import available_threads
from irc.targets.cpu import cpu_target

if TYPE_CHECKING:
    from irc.api.job import Job
    from irc.schedule.schedule import Schedule


@dataclass(frozen=True)
class Entry:
    """The place in the cache for one request to compile."""

    store: Store
    key: str
    threads: int
    current_key: Callable[[], str | None]
    started: float

    @staticmethod
    def of(
        source: object,
        entry: object,
        schedule: object,
        threads: int | None,
        numerics: object,
        tuning: object = None,
    ) -> Entry | None:
        """None if the cache is off, or cannot tell this request from others."""
        started, count = perf_counter(), threads or available_threads()

        def current_key() -> str | None:
            inputs = source_digest(source), schedule_digest(schedule)
            facts = entry, numerics, tuning, count, cpu_target("host"), compiler_digest()
            return None if None in inputs else digest_of(*inputs, *facts)

        if (store := Store.configured()) is None or (key := current_key()) is None:
            return None
        return Entry(store, key, count, current_key, started)

    def load(self) -> Kernel | None:
        if (found := self.store.read(self.key)) is None:
            return None
        description, (code, *constants) = found
        kernel = Package.described(description, constants).linked(code.tobytes())
        kernel.report.update(cache="hit", compile_seconds={"cache": perf_counter() - self.started})
        return kernel

    def build(self, job: Job, schedule: Schedule | None) -> Kernel:
        """Compiles `job`, and keeps the result unless a file has changed since the key was made."""
        from irc.api.cpu import package_for

        package, code = package_for(cpu_target("host"), job, schedule, self.threads)
        package = replace(package, report=package.report | {"cache": "miss"})
        kernel = package.linked(code)
        if self.current_key() == self.key:
            self.store.write(self.key, package.description, [memoryview(code), *package.weights])
        return kernel
