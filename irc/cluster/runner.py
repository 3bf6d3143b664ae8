"""A worker's end of a remote kernel. Each use is a new process, so a crash spares the worker."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Any

from irc.api.package import Package
from irc.backends.cpu.runtime import available_threads
from irc.backends.cpu.runtime.entry import placed
from irc.errors import Error
from irc.targets.cpu import Cpu, cpu_target


def processor() -> tuple[Cpu, int]:
    """What to compile for, and with how many threads."""
    return cpu_target(), available_threads()


class Runner:
    def __init__(self, package: Package, code: bytes) -> None:
        self._kernel = package, code
        self._process: subprocess.Popen[bytes] | None = None

    def apply(self, function: Callable[..., Any], *arguments: object) -> Any:
        with subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],  # So that it imports this irc.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        ) as process:
            self._process = process
            assert process.stdin and process.stdout
            with suppress(BrokenPipeError):
                pickle.dump((*self._kernel, function, arguments), process.stdin)
                process.stdin.flush()
            answer, status = process.stdout.read(), process.wait()
        if status:
            how = signal.strsignal(-status) if status < 0 else f"status {status}"
            raise Error(f"the kernel's process on the worker ended: {how}")
        return pickle.loads(answer)

    def close(self) -> None:
        if self._process:
            self._process.kill()


def _end_with_the_worker() -> None:
    """Standard input closes when the worker dies, even while the kernel is hanging."""
    os.read(0, 1)
    os._exit(1)


def _serve() -> None:
    package, code, function, arguments = pickle.load(sys.stdin.buffer)
    Thread(target=_end_with_the_worker, daemon=True).start()
    try:
        kernel = replace(package, program=placed(package.program)).linked(code)
        answer = function(kernel, *arguments)
    except Error as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
