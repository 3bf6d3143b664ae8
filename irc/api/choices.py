"""What a caller may choose from. The commands read this for `--help`, so it imports little."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from irc.errors import Error, suggestion
from irc.limits import MAX_THREADS
from irc.targets.gpu import DEFAULT_GPU, GPUS
from irc.targets.trainium import DEFAULT_TRAINIUM, TRAINIUMS

if TYPE_CHECKING:
    from irc.targets.vta import Vta

TARGETS = {
    "cpu": "irc.api.cpu",
    "reference": "irc.api.reference",
    "cuda": "irc.api.cuda",
    "cuda-sim": "irc.api.cuda_sim",
    "vta-sim": "irc.api.vta",
    "nki-sim": "irc.api.nki",
}
"""Each target's module, imported on demand. Its `build(job, schedule)` gives the call."""


class TargetOption(NamedTuple):
    """A choice that only some targets have. Without `choices`, its value is the path of a file."""

    targets: tuple[str, ...]
    choices: Collection[str] | None
    help: str


TARGET_OPTIONS = {
    "gpu": TargetOption(
        ("cuda", "cuda-sim"),
        GPUS,
        f"the GPU that CUDA code is planned for (default: the device, or else {DEFAULT_GPU})",
    ),
    "vta_config": TargetOption(
        ("vta-sim",),
        None,
        "the vta_config.json of the VTA to compile for (default: the 16x16 build)",
    ),
    "trainium": TargetOption(
        ("nki-sim",),
        TRAINIUMS,
        f"the Trainium that an NKI kernel is planned for (default: {DEFAULT_TRAINIUM})",
    ),
    "nki_api": TargetOption(
        ("nki-sim",),
        ("current", "legacy"),
        "whether a kernel imports nki, or the older neuronxcc.nki (default: current)",
    ),
}
"""The commands make their flags from these, and both they and `irc.compile` check by them."""


@dataclass(frozen=True)
class Options:
    """Those of one compile. None leaves a choice to the target.

    A tuner's saved trials are filed under the `repr`.
    """

    target: str = "cpu"
    threads: int | None = None
    numerics: str = "fast"
    gpu: str | None = None
    vta: Vta | None = None
    trainium: str | None = None
    nki_api: str | None = None

    @staticmethod
    def of(target: str, threads: int | None, numerics: str, given: Mapping[str, Any]) -> Options:
        """`given` has a value for each of `TARGET_OPTIONS`, as a command's flags do."""
        own = {name: given[name] for name in TARGET_OPTIONS}
        if (config := own.pop("vta_config")) is not None:
            from irc.targets.vta import vta_target

            own["vta"] = vta_target(Path(config))
        return Options(target, threads, numerics, **own)


def check_target(target: object) -> None:
    if not isinstance(target, str) or target not in TARGETS:
        hint = suggestion(str(target), TARGETS) or f"; the targets are {', '.join(TARGETS)}"
        raise Error(f"unknown target {target!r}{hint}")


def check_target_options(target: str, **options: object) -> None:
    for name, value in options.items():
        if value is None:
            continue
        targets, choices, _ = TARGET_OPTIONS[name]
        if target not in targets:
            raise Error(f"{name} goes with the target {_either(targets)}, not {target!r}")
        if choices is None and not isinstance(value, PathLike | str):
            raise Error(f"{name} must be the path of a file, got {type(value).__name__}")
        if choices is not None and not (isinstance(value, str) and value in choices):
            raise Error(f"{name} must be {_either(choices)}, got {value!r}")


def _either(names: Collection[str]) -> str:
    *others, last = map(repr, names)
    return f"{', '.join(others)} or {last}" if others else last


def checked_threads(threads: object) -> int | None:
    if threads is None:
        return None
    if isinstance(threads, Integral) and not isinstance(threads, bool):
        count = int(threads)
        if 1 <= count <= MAX_THREADS:
            return count
    raise Error(f"threads must be an integer from 1 to {MAX_THREADS}, got {threads!r}")
