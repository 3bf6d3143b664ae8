"""A compiled function as the files of a library."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import contains
from pathlib import Path

import numpy as np

from irc import __version__
from irc.api.cpu import lower, machine_of
from irc.api.job import Job
from irc.api.package import Package
from irc.backends.cpu.features import features_of
from irc.backends.cpu.library import elf, sections
from irc.backends.cpu.library.hat import Table, hat_text, plain_data
from irc.backends.cpu.library.header import SIGNATURE, header_text
from irc.backends.cpu.library.interface import Interface, c_name
from irc.backends.cpu.library.linker import find_linker, shared_library
from irc.backends.cpu.library.objects import check_machine, library_object
from irc.backends.cpu.program import Program
from irc.errors import Error
from irc.files import Pieces, read_file
from irc.limits import MAX_LIBRARY_WEIGHTS
from irc.schedule.schedule import Schedule
from irc.targets.cpu import Cpu, cpu_target

Files = dict[Path, str | bytes | Pieces]
"""What `write_files` takes."""

_ORIGIN = ("cpu", "threads", "numerics", "schedule")
"""What a HAT file keeps of the report."""


def hat_package(
    job: Job,
    schedule: Schedule | None,
    threads: int | None,
    folder: Path,
    name: str,
    auxiliary: Mapping[str, object],
) -> Files:
    """Lowers a new `job` for this processor, and gives `name.so`, `name.h` and `name.hat`."""
    if not name or "/" in name or "\0" in name:
        raise Error(f"a package's name must be a file's name, got {name!r}")
    destination = Destination.of(folder / f"{name}.so", None, cpu_target("host"), auxiliary)
    return destination.files(job, lower(job, destination.cpu, schedule, threads))


@dataclass(frozen=True)
class Destination:
    """Where a library goes. It is checked before the time goes into compiling."""

    path: Path
    header: Path
    name: str
    cpu: Cpu
    linker: str | None
    hat: Table | None
    """The auxiliary data of the HAT file, if there is to be one."""

    @staticmethod
    def of(
        path: Path, name: str | None, cpu: Cpu, hat: Mapping[str, object] | None = None
    ) -> Destination:
        """`path` ends in `.so` or `.o`."""
        machine, header = machine_of(cpu), path.with_suffix(".h")
        check_machine(machine)
        _check_ours(header, bytes.startswith)
        auxiliary = None
        if hat is not None:
            _check_ours(path.with_suffix(".hat"), contains)  # hatlib rewrites all but the header.
            plain_data(path.name, "the library's name")
            auxiliary = plain_data(hat, "auxiliary")
        linker = find_linker(machine) if path.suffix == ".so" else None
        return Destination(path, header, c_name(name, path.stem), cpu, linker, auxiliary)

    def files(self, job: Job, program: Program) -> Files:
        if (size := sum(each.nbytes for each in program.constants)) > MAX_LIBRARY_WEIGHTS:
            raise Error(f"a library holds up to {MAX_LIBRARY_WEIGHTS} bytes of weights, got {size}")
        machine = machine_of(self.cpu)
        features = tuple(features_of(machine))
        threads, is_hat = job.report["threads"], self.hat is not None
        interface = Interface(self.name, program, machine, features, threads, is_hat)

        dense = replace(program, constants=tuple(map(np.ascontiguousarray, program.constants)))
        # Without the timings, the same input gives the same bytes.
        package = Package(dense, job.report | {"compile_seconds": {}}, str(Schedule(job.steps)))
        description = package.description | {"triple": machine.triple, "features": features}
        contents = sections.pack(description, machine.object(program.llvm), package.weights)

        code = elf.filled(library_object(interface, self.cpu), contents)
        library = code if self.linker is None else shared_library(self.linker, machine, code)
        files: Files = {self.path: library, self.header: header_text(interface)}
        if self.hat is not None:
            origin = plain_data({key: job.report[key] for key in _ORIGIN}, "report")
            text = hat_text(interface, self.path.name, f"irc {__version__}", origin, self.hat)
            files[self.path.with_suffix(".hat")] = text
        return files


def _check_ours(path: Path, has: Callable[[bytes, bytes], bool]) -> None:
    if path.is_file() and not has(read_file(path), SIGNATURE.encode()):
        raise Error(f"will not replace '{path}', which irc did not write")
