"""What `irc-run` says of a call on the CUDA simulator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_COUNTS = ("races", "divergent_barriers", "out_of_bounds", "bank_conflicts")


def describe_findings(report: Mapping[str, Any]) -> str:
    """A line for each kernel, however often it ran, then the counts and their first instances."""
    lines = []
    for kernel in report["kernels"]:
        launches = [each for each in report["launches"] if each["name"] == kernel["name"]]
        grid, block = ("x".join(map(str, kernel[key])) for key in ("grid", "block"))
        conflicts = sum(each["bank_conflicts"] for each in launches)
        lines.append(
            f"{kernel['name']}: launches {len(launches)}, grid {grid}, block {block}, "
            f"shared bytes {kernel['shared_bytes']}, bank conflicts {conflicts}"
        )
    counts = ", ".join(f"{key.replace('_', ' ')} {report[key]}" for key in _COUNTS)
    return "\n".join([*lines, f"findings: {counts}", *report["messages"]])
