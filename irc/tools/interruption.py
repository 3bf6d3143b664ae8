"""Ctrl-C as a request to finish early, for a command that has work worth keeping."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import current_thread, main_thread


@dataclass
class Interruption:
    is_deferred: bool = False
    """The command sets this once it has something to keep. Until then Ctrl-C is as ever."""
    has_come: bool = False


@contextmanager
def deferring_ctrl_c(notice: str) -> Iterator[Interruption]:
    """Only the first is deferred, with `notice` on standard error."""
    interruption = Interruption()

    def handle(*_: object) -> None:
        if interruption.has_come or not interruption.is_deferred:
            raise KeyboardInterrupt
        interruption.has_come = True
        with suppress(OSError):  # Not `print`, which the signal may have come in the middle of.
            os.write(2, f"\nnote: {notice}\n".encode())

    is_default = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_default or current_thread() is not main_thread():
        yield interruption
        return
    signal.signal(signal.SIGINT, handle)
    try:
        yield interruption
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
