"""What runs inside a Dask worker: objects that live there for a client, and calls of them.

Requests and answers are pickles of our own, so that Dask passes them on as they are.
"""

from __future__ import annotations

import asyncio
import pickle
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from irc.errors import Error

LEASE_SECONDS = 60
"""A resident whose client has been silent for this long is closed."""


class Closeable(Protocol):
    def close(self) -> None:
        """It may be called twice, and in the middle of another thread's call, which it ends."""


_residents: dict[str, Closeable] = {}
_leases: dict[str, asyncio.TimerHandle] = {}
_turns = ThreadPoolExecutor(1, "irc")
"""All residents take turns, whichever client's they are."""


async def ask(request: bytes) -> bytes:
    """Calls a function, which does not wait for a turn."""
    return await asyncio.to_thread(_answer, request)


async def settle(key: str, request: bytes) -> None:
    make, *arguments = pickle.loads(request)
    _residents[key] = await asyncio.wrap_future(_turns.submit(make, *arguments))
    await renew([key])


async def visit(key: str, request: bytes) -> bytes:
    """Calls a function with a resident as its first argument."""
    if (resident := _residents.get(key)) is None:
        raise LookupError("it has restarted, or gave up waiting for this client")
    try:
        return await asyncio.wrap_future(_turns.submit(_answer, request, resident))
    finally:
        if key not in _residents:  # The call may have started processes since it was evicted.
            resident.close()


async def renew(keys: Iterable[str]) -> None:
    for key in _residents.keys() & keys:
        if key in _leases:
            _leases[key].cancel()
        _leases[key] = asyncio.get_running_loop().call_later(LEASE_SECONDS, evict, key)


def evict(key: str) -> None:
    if key in _residents:
        _leases.pop(key).cancel()
        _residents.pop(key).close()


def _answer(request: bytes, *first: object) -> bytes:
    """An `Error` is an answer. Any other exception is the worker's fault."""
    function, *arguments = pickle.loads(request)
    try:
        return pickle.dumps(function(*first, *arguments))
    except Error as error:
        return pickle.dumps(error)
