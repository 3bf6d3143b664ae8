"""Building the engine and a .cu file with g++, and asking binutils about the result."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from irc.errors import Error, Position, SourceName
from irc.files import read_file, write_file

SOURCE, LIBRARY, ENGINE = "kernel.cu", "kernel.so", "engine.so"

_HERE = Path(__file__).parent
_COMMON_FLAGS = (
    *("-std=gnu++17", "-pipe", "-fPIC", "-fno-semantic-interposition", "-fno-exceptions"),
    *("-ffp-contract=off", "-fwrapv", "-fno-stack-protector", "-fcf-protection=none"),
)
_ENGINE_FLAGS = ("-O2", "-fno-strict-aliasing", "-shared", f"-Wl,-soname,{ENGINE}")
# Optimizing would split wide accesses, drop others, and move blocks out of the source's order.
_SOURCE_FLAGS = (
    *("-O0", "-g1", "-w", "-fmax-errors=1", "-fno-plt", "-fno-threadsafe-statics"),
    *("-fsanitize=thread,bounds", "-fsanitize-coverage=trace-pc", "-fstack-clash-protection"),
    *("-fno-builtin-memcpy", "-fno-builtin-memset"),
    *("-I", str(_HERE / "include"), "-include", "cuda_runtime.h"),
)
_LINK_FLAGS = ("-shared", "-Wl,-Bsymbolic,-z,defs")

_PLACE = re.compile(rf"(?:^|inlined from .* at ){re.escape(SOURCE)}:(\d+):(\d+)", re.M)
_COMPLAINT = re.compile(r"error: (.*)|(undefined reference to .*)")
_MAX_COMPLAINT = 1000


def build(source: SourceName, folder: Path) -> None:
    """Leaves `LIBRARY` and `ENGINE` in the folder."""
    write_file(folder / SOURCE, source.text)
    with ThreadPoolExecutor(1) as pool:
        engine = pool.submit(_engine, _ENGINE_FLAGS)
        _compile(source, folder, *_SOURCE_FLAGS, "-c", "-x", "c++", SOURCE, "-o", "kernel.o")
        write_file(folder / ENGINE, engine.result())
    _compile(source, folder, *_LINK_FLAGS, "kernel.o", ENGINE, "-o", LIBRARY)


def symbol_table(folder: Path) -> str:
    return _run(folder, "nm", "--defined-only", "--print-size", "--demangle", LIBRARY)


def lines_of(folder: Path, sites: Iterable[int]) -> dict[int, int]:
    """The line of the source for each offset in the library that has one."""
    addresses = [hex(site) for site in sites]
    if not addresses:
        return {}
    table = _run(folder, "addr2line", "--addresses", "--inlines", "-e", LIBRARY, *addresses)
    lines = {}
    for entry in re.split(r"^0x", table, flags=re.M)[1:]:
        if found := re.search(rf"/{re.escape(SOURCE)}:(\d+)", entry):
            lines[int(entry.split()[0], 16)] = int(found[1])
    return lines


@cache
def _engine(flags: tuple[str, ...]) -> bytes:
    with TemporaryDirectory(prefix="irc-") as name:
        source = str(_HERE / "engine" / "engine.cpp")
        _run(Path(name), "g++", *_COMMON_FLAGS, *flags, source, "-o", ENGINE)
        return read_file(Path(name, ENGINE))


def _compile(source: SourceName, folder: Path, *arguments: str) -> None:
    done = _attempt(folder, "g++", *_COMMON_FLAGS, *arguments)
    if done.returncode:
        place = _PLACE.search(done.stderr)
        position = Position(source, int(place[1]), int(place[2])) if place else None
        raise Error(f"g++ cannot build this for cuda-sim: {_complaint(done)}", position)


def _run(folder: Path, tool: str, *arguments: str) -> str:
    done = _attempt(folder, tool, *arguments)
    if done.returncode:
        raise Error(f"cuda-sim ran {tool}, which failed: {_complaint(done)}")
    return done.stdout


def _attempt(folder: Path, tool: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    path = shutil.which(tool)
    if path is None:
        raise Error(f"cuda-sim needs {tool}, which is not on the PATH; install g++ 11 or newer")
    try:
        return subprocess.run(
            [Path(path).absolute(), *arguments],
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise Error(f"cannot run '{path}': {error.strerror}") from None


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    found = _COMPLAINT.search(done.stderr)
    text = (found[1] or found[2]) if found else done.stderr.strip()
    return text[:_MAX_COMPLAINT] or f"exit status {done.returncode}"
