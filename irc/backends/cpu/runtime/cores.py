"""How many threads this process can keep running at once."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_QUOTA_FILES = {"cgroup2": ("cpu.max",), "cgroup": ("cpu.cfs_quota_us", "cpu.cfs_period_us")}
"""For each file system, the files that together hold a quota and then its period."""


def available_threads() -> int:
    """The cores that the affinity mask allows, or fewer if a cgroup's quota pays for fewer."""
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    return min(cores, cgroup_cores(Path("/")) or cores)


def cgroup_cores(root: Path) -> int | None:
    """The tightest quota on this process's cgroups and their ancestors, in whole cores.

    It is rounded down, because a group that overspends has all its threads stopped.
    """
    quotas = []
    for folder, system in _cgroup_folders(root):
        text = " ".join(_read(folder / name).strip() for name in _QUOTA_FILES[system])
        if match := re.fullmatch(r"([0-9]+) ([1-9][0-9]*)", text):
            quotas.append(max(int(match[1]) // int(match[2]), 1))
    return min(quotas, default=None)


def _cgroup_folders(root: Path) -> Iterator[tuple[Path, str]]:
    """The folder and file system of each visible cgroup that governs this process's CPU time."""
    groups = {}
    for controllers, path in re.findall(r"(?m)^\d+:(.*?):(.*)$", _read(root / "proc/self/cgroup")):
        if not controllers or "cpu" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    mount = r"(?m)^\S+ \S+ \S+ (\S+) (\S+) .* - (\S+) \S+ (\S+)$"
    for top, point, system, options in re.findall(mount, _read(root / "proc/self/mountinfo")):
        if system not in groups or (system == "cgroup" and "cpu" not in options.split(",")):
            continue
        group, top = groups[system], _unescape(top)
        # A container often mounts only its own part of the tree.
        inside = group.relative_to(top) if group.is_relative_to(top) else PurePosixPath()
        for ancestor in (inside, *inside.parents):
            yield root / _unescape(point).lstrip("/") / ancestor, system


def _unescape(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
