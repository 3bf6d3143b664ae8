"""Keeps Python's garbage collector from walking the IR over and over while it grows."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_ALLOCATIONS = 200_000
"""Between collections. Erased ops are cycles that may hold weights, so it must still run."""


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Only the outermost use, of all threads, changes the threshold and puts it back."""
    young, *older = gc.get_threshold()
    if not 0 < young < _ALLOCATIONS:
        yield
        return
    gc.set_threshold(_ALLOCATIONS, *older)
    try:
        yield
    finally:
        gc.set_threshold(young, *older)


@cache
def skip_last_collection() -> None:
    """For a process that irc owns. Python would walk all its objects again as it ends."""
    atexit.register(gc.freeze)
