"""What a caller may choose from. The commands read this for `--help`, so it imports little."""

from __future__ import annotations

from numbers import Integral

from irc.errors import Error, suggestion
from irc.limits import MAX_THREADS

TARGETS = {
    "cpu": "irc.api.cpu",
    "reference": "irc.api.reference",
    "cuda": "irc.api.cuda",
    "cuda-sim": "irc.api.cuda_sim",
    "vta-sim": "irc.api.vta",
    "nki-sim": "irc.api.nki",
}
"""Each target's module, imported on demand. Its `build(job, schedule, threads)` gives the call."""

NKI_APIS = ("current", "legacy")


def check_target(target: object) -> None:
    if not isinstance(target, str) or target not in TARGETS:
        hint = suggestion(str(target), TARGETS) or f"; the targets are {', '.join(TARGETS)}"
        raise Error(f"unknown target {target!r}{hint}")


def checked_threads(threads: object) -> int | None:
    if threads is None:
        return None
    if isinstance(threads, Integral) and not isinstance(threads, bool):
        count = int(threads)
        if 1 <= count <= MAX_THREADS:
            return count
    raise Error(f"threads must be an integer from 1 to {MAX_THREADS}, got {threads!r}")
