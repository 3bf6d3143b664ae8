"""The tuner's end of a worker process: calls under a time limit, and a restart after a fault."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from irc.tuning.records import State, Task

_LOADING_SECONDS = 600
"""To start Python and parse the task, which is no part of any trial's limit."""


class Fault(Exception):
    """The worker did not answer, and has lost its kernels."""

    def __init__(self, state: State, message: str) -> None:
        super().__init__(message)
        self.state = state


class Worker:
    """One thread at a time may use it, though any may `stop` it."""

    def __init__(self) -> None:
        self.kernels: set[str] = set()
        """The keys of those that the process holds."""
        self._task = ""
        self._start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def holds(self, key: str) -> bool:
        return key in self.kernels and self._process.poll() is None

    def call(self, task: Task, limit: float, method: str, *arguments: object) -> Any:
        self.load(task)
        return self._exchange((method, *arguments), limit)

    def load(self, task: Task) -> None:
        if self._process.poll() is not None:
            self._restart()
        if self._task != task.key:
            self.kernels.clear()
            self._exchange(task, _LOADING_SECONDS)
            self._task = task.key

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.stop()
        self._connection.close()
        if self._process.stdin:
            self._process.stdin.close()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        path = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "irc.tuning.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                # NumPy's threads would spin on after a check, beside the kernel that is timed.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(path), "OPENBLAS_NUM_THREADS": "1"},
            )
        self._connection, self._task = Connection(ours.detach()), ""

    def _restart(self) -> None:
        self.close()
        self.kernels.clear()
        self._start()

    def _exchange(self, message: object, limit: float) -> Any:
        try:
            self._connection.send(message)
            is_in_time = self._connection.poll(limit)
            is_well, answer = self._connection.recv() if is_in_time else (False, None)
        except (EOFError, OSError):
            status = self._process.wait()
            self.kernels.clear()
            how = signal.strsignal(-status) if status < 0 else f"status {status}"
            raise Fault("crashed", f"its process ended: {how}") from None
        if is_well:
            return answer
        self.stop()
        self.kernels.clear()
        if is_in_time:
            raise Fault("crashed", f"a bug in irc: {answer}")
        raise Fault("timeout", f"it took more than {limit:g} s")
