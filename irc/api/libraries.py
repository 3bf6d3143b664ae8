"""A compiled function as the files of a library."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from irc.api.cpu import machine_of
from irc.api.job import Job
from irc.api.package import Package
from irc.backends.cpu.features import features_of
from irc.backends.cpu.library import elf, sections
from irc.backends.cpu.library.header import SIGNATURE, header_text
from irc.backends.cpu.library.interface import Interface, c_name
from irc.backends.cpu.library.linker import find_linker, shared_library
from irc.backends.cpu.library.objects import check_machine, library_object
from irc.backends.cpu.program import Program
from irc.errors import Error
from irc.files import read_file, write_files
from irc.limits import MAX_LIBRARY_WEIGHTS
from irc.schedule.schedule import Schedule
from irc.targets.cpu import Cpu


@dataclass(frozen=True)
class Destination:
    """Where a library goes. It is checked before the time goes into compiling."""

    path: Path
    header: Path
    name: str
    cpu: Cpu
    linker: str | None

    @staticmethod
    def of(path: Path, name: str | None, cpu: Cpu) -> Destination:
        """`path` ends in `.so` or `.o`."""
        machine, header = machine_of(cpu), path.with_suffix(".h")
        check_machine(machine)
        if header.is_file() and not read_file(header).startswith(SIGNATURE.encode()):
            raise Error(f"will not replace '{header}', which irc did not write")
        linker = find_linker(machine) if path.suffix == ".so" else None
        return Destination(path, header, c_name(name, path.stem), cpu, linker)

    def write(self, job: Job, program: Program) -> None:
        if (size := sum(each.nbytes for each in program.constants)) > MAX_LIBRARY_WEIGHTS:
            raise Error(f"a library holds up to {MAX_LIBRARY_WEIGHTS} bytes of weights, got {size}")
        machine = machine_of(self.cpu)
        features = tuple(features_of(machine))
        interface = Interface(self.name, program, machine, features, job.report["threads"])

        dense = replace(program, constants=tuple(map(np.ascontiguousarray, program.constants)))
        # Without the timings, the same input gives the same bytes.
        package = Package(dense, job.report | {"compile_seconds": {}}, str(Schedule(job.steps)))
        description = package.description | {"triple": machine.triple, "features": features}
        contents = sections.pack(description, machine.object(program.llvm), package.weights)

        code = elf.filled(library_object(interface, self.cpu), contents)
        library = code if self.linker is None else shared_library(self.linker, machine, code)
        write_files({self.path: library, self.header: header_text(interface)})
