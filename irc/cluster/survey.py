"""Asking workers what they are, and leaving out those that cannot work with this irc."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from typing import TypeVar

from irc.api.digests import compiler_digest
from irc.cluster.connection import Cluster
from irc.errors import Error, note

_T = TypeVar("_T")

Say = Callable[[str], None]

_JOINING_SECONDS = 3
_ANSWERING_SECONDS = 15
_ANOTHER_IRC = "its irc, Python or libraries differ from this machine's"


def first_survey(cluster: Cluster, probe: Callable[[], _T], say: Say) -> dict[str, _T | None]:
    """A survey of all workers, which raises unless one is of use."""
    if not (workers := cluster.workers(_JOINING_SECONDS)):
        raise Error(
            f"the cluster at '{cluster.address}' has no workers; start one with dask worker"
        )
    remarks: list[str] = []
    found = survey(cluster, workers, probe, remarks.append)
    if all(answer is None for answer in found.values()):
        message = f"no worker of the cluster at '{cluster.address}' can be used"
        raise Error(message, more=map(note, remarks))
    for remark in remarks:
        say(remark)
    return found


def survey(
    cluster: Cluster, workers: Sequence[str], probe: Callable[[], _T], say: Say
) -> dict[str, _T | None]:
    """What `probe` gives on each worker, or None for one that is left out."""
    asked = {worker: cluster.ask(worker, _checked, compiler_digest(), probe) for worker in workers}
    wait(asked.values(), _ANSWERING_SECONDS)
    found: dict[str, _T | None] = dict.fromkeys(workers)
    for worker, future in asked.items():
        if future.cancel():
            say(f"left out {worker}: it did not answer in {_ANSWERING_SECONDS} s")
        elif fault := future.exception():
            say(f"left out {worker}: {_excuse(fault)}")
        else:
            found[worker] = future.result()
    return found


def _excuse(fault: BaseException) -> str:
    """A worker that cannot unpickle the request sends back only the `repr` of its exception."""
    if isinstance(fault, Error):
        return fault.diagnostics[0].message
    if missing := re.search(r"No module named '[\w.]+'", str(fault)):
        return f"it lacks irc, or a part of it ({missing[0]})"
    return _ANOTHER_IRC if str(fault).startswith("AttributeError") else str(fault)


def _checked(digest: str, probe: Callable[[], _T]) -> _T:
    """A worker may be older than its files, from which its new processes would run."""
    if compiler_digest() != compiler_digest.__wrapped__():
        raise Error("its irc has changed since it started; restart it")
    if compiler_digest() != digest:
        raise Error(_ANOTHER_IRC)
    return probe()
