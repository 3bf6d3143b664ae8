"""`irc.load`: from a library to a function that Python can call. It imports no compiler."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from irc.api.choices import checked_threads
from irc.api.kernel import Kernel
from irc.api.package import Package
from irc.backends.cpu.features import check_features
from irc.backends.cpu.library import sections
from irc.backends.cpu.runtime import available_threads
from irc.backends.cpu.runtime.entry import placed
from irc.errors import Error
from irc.files import read_file


def load(path: str | os.PathLike[str], threads: int | None = None) -> Kernel:
    """The kernel in a `.so` or `.o` file from `irc-translate --to-library`.

    Args:
        path: the file, which may be replaced or deleted afterwards.
        threads: by default as many as the code was planned for, if that many can run at once.

    Raises:
        irc.Error: if the file is damaged, in another format, or for another processor.
    """
    if not isinstance(path, str | os.PathLike):
        raise Error(f"path must be a str or a Path, got {type(path).__name__}")
    started, threads = perf_counter(), checked_threads(threads)
    file = read_file(Path(path))
    try:
        kernel = _kernel_in(file, threads)
    except Error as error:
        raise Error(f"cannot load '{os.fspath(path)}': {error.diagnostics[0].message}") from None
    kernel.report["compile_seconds"] = {"load": perf_counter() - started}
    return kernel


def _kernel_in(file: bytes, threads: int | None) -> Kernel:
    description, code, constants = sections.unpack(file)
    check_features(description["triple"], description["features"])
    try:
        package = Package.described(description, [np.frombuffer(c, np.uint8) for c in constants])
    except KeyError as unknown:
        raise Error(f"it comes from a later irc, which records {unknown}") from None
    program = placed(package.program)
    threads = threads or min(package.report["threads"], available_threads())
    workspace = program.shared_bytes + threads * program.worker_bytes
    report = package.report | {"threads": threads, "workspace_bytes": workspace}
    return replace(package, program=program, report=report).linked(code)
