"""From an object to a shared library, which takes a linker."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from irc.backends.cpu.runtime.machine import Machine
from irc.errors import Error
from irc.files import Pieces, read_file, write_file

_LLD = "ld.lld"
SYSTEM_LIBRARIES = ("libm.so.6", "libpthread.so.0", "libc.so.6")


def find_linker(machine: Machine) -> str:
    is_native = machine.architecture == Machine.host().architecture
    names = [*(["cc"] if is_native else []), f"{machine.architecture}-linux-gnu-gcc", _LLD]
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise Error(
        f"a shared library needs a linker, and none of {', '.join(names)} is on the PATH; "
        "install one, or write an object with -o NAME.o"
    )


def shared_library(linker: str, machine: Machine, code: Pieces) -> bytes:
    """It is never unloaded, because the pool's threads run its code."""
    with TemporaryDirectory(prefix="irc-") as name:
        folder = Path(name)
        write_file(folder / "kernel.o", code)
        if Path(linker).name == _LLD:
            # lld knows of no C library. Empty ones with the right names record what is needed.
            write_file(folder / "empty.o", machine.object(""))
            for library in SYSTEM_LIBRARIES:
                _link(linker, folder, library, "-soname", library, "empty.o")
            _link(linker, folder, "kernel.so", "-z", "nodelete", "kernel.o", *SYSTEM_LIBRARIES)
        else:
            _link(linker, folder, "kernel.so", "-Wl,-z,nodelete", "kernel.o", "-lm", "-pthread")
        return read_file(folder / "kernel.so")


def _link(linker: str, folder: Path, output: str, *arguments: str) -> None:
    command = [str(Path(linker).absolute()), "-shared", "-o", output, *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    except OSError as error:
        raise Error(f"cannot run the linker '{linker}': {error.strerror}") from None
    if done.returncode:
        raise Error(f"the linker '{linker}' failed: {done.stderr.strip() or done.returncode}")
