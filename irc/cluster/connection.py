"""The client's end of a Dask cluster: calls on a chosen worker, through the scheduler.

They go by `Client.run` and not as Dask's tasks. A task would be unpickled by the scheduler, which
then needs irc too, and would be run again elsewhere when its worker dies.
"""

from __future__ import annotations

import asyncio
import pickle
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread
from time import monotonic, sleep
from typing import Any, TypeVar
from uuid import uuid4

from irc.cluster import residents
from irc.cluster.dialling import Tls, connected, reason_of
from irc.errors import Error

_T = TypeVar("_T")

_EVICTING_SECONDS = 4
_SILENCE_SECONDS = 60
"""A scheduler that does not answer for this long is lost."""
_POLL_SECONDS = 2.0


class WorkerLost(Exception):
    """It has died, or cannot do what it was asked to. The cause says which."""


@dataclass(frozen=True)
class Resident:
    """An object that lives on a worker until it is evicted, or its client goes."""

    worker: str
    key: str


class Cluster:
    """A future gives what the call returns, or raises its `Error`, or `WorkerLost`."""

    def __init__(self, address: str, tls: Tls) -> None:
        self.address, self._closing = address, asyncio.Event()
        self._residents: set[Resident] = set()
        ready: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._serve(tls, ready)], daemon=True)
        self._thread.start()
        self._loop = ready.result()

    def workers(self, patience: float = 0) -> list[str]:
        """Their addresses. If there are none, it waits that many seconds for one."""
        deadline = monotonic() + patience
        while not (found := self._start(self._workers()).result()) and monotonic() < deadline:
            sleep(0.2)
        return found

    def ask(self, worker: str, function: Callable[..., _T], *arguments: object) -> Future[_T]:
        request = pickle.dumps((function, *arguments))
        return self._start(self._answer(worker, residents.ask, request))

    def settle(
        self, worker: str, make: Callable[..., residents.Closeable], *arguments: object
    ) -> Future[Resident]:
        resident, request = Resident(worker, uuid4().hex), pickle.dumps((make, *arguments))

        async def settle() -> Resident:
            self._residents.add(resident)
            await self._run(worker, residents.settle, resident.key, request)
            return resident

        return self._start(settle())

    def call(self, resident: Resident, method: Callable[..., _T], *arguments: object) -> Future[_T]:
        request = pickle.dumps((method, *arguments))
        return self._start(self._answer(resident.worker, residents.visit, resident.key, request))

    def evict(self, resident: Resident) -> Future[None]:
        async def evict() -> None:
            self._residents.discard(resident)
            with suppress(WorkerLost, Error):
                await self._run(resident.worker, residents.evict, resident.key)

        return self._start(evict())

    def close(self) -> None:
        wait([*map(self.evict, self._residents.copy())], _EVICTING_SECONDS)
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(_EVICTING_SECONDS)

    def _start(self, work: Coroutine[Any, Any, _T]) -> Future[_T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _serve(self, tls: Tls, ready: Future[asyncio.AbstractEventLoop]) -> None:
        """The life of the thread on which all coroutines here run."""
        try:
            async with connected(self.address, tls) as self._client:
                ready.set_result(asyncio.get_running_loop())
                renewing = asyncio.create_task(self._renew_leases())
                await self._closing.wait()
                renewing.cancel()
        except Exception as fault:
            if not ready.done():
                ready.set_exception(fault)

    async def _answer(self, worker: str, function: Callable[..., Any], *arguments: object) -> Any:
        answer = pickle.loads(await self._run(worker, function, *arguments))
        if isinstance(answer, Error):
            raise answer
        return answer

    async def _run(self, worker: str, function: Callable[..., Any], *arguments: object) -> Any:
        """A worker that has gone without a word is noticed once the scheduler drops it."""
        call = asyncio.ensure_future(
            self._scheduler(
                self._client.run, function, *arguments, workers=[worker], on_error="return"
            )
        )
        try:
            while not (await asyncio.wait([call], timeout=_POLL_SECONDS))[0]:
                if worker not in await self._workers():
                    raise WorkerLost("it has left the cluster")
        finally:
            if not call.cancel():
                call.exception()
        if isinstance(answer := call.result()[worker], BaseException):
            is_cut_off = type(answer).__name__ == "CommClosedError"
            raise WorkerLost(
                "its connection closed" if is_cut_off else reason_of(answer)
            ) from answer
        return answer

    async def _workers(self) -> list[str]:
        return sorted(await self._scheduler(self._client.nthreads, limit=_SILENCE_SECONDS))

    async def _scheduler(
        self,
        method: Callable[..., Awaitable[_T]],
        *arguments: object,
        limit: float | None = None,
        **more: object,
    ) -> _T:
        try:
            if self._client.status != "running":
                raise ConnectionError
            return await asyncio.wait_for(method(*arguments, **more), limit)
        except OSError:
            raise Error(f"lost the connection to the cluster at '{self.address}'") from None

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(residents.LEASE_SECONDS / 4)
            for resident in self._residents:
                self._start(self._run(resident.worker, residents.renew, [resident.key]))
