"""The table of `irc-run --profile`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from irc.api.timing import format_seconds

_HEADINGS = ("kernel", "time", "share", "of peak", "layout", "schedule", "source")
_NUMBERS = range(1, 5)


def describe_profile(profile: Mapping[str, Any]) -> str:
    rows = [_HEADINGS, *map(_row, profile["kernels"])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.rjust(width) if column in _NUMBERS else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
    total, moving = profile["seconds"], profile["layout_seconds"]
    cost = f"{format_seconds(moving)} ({moving / total:.1%})" if moving else "none"
    return "\n".join([*lines, f"in kernels: {format_seconds(total)}; changes of layout: {cost}"])


def _row(kernel: Mapping[str, Any]) -> tuple[str, ...]:
    name, peak = kernel["name"], kernel["share_of_peak"]
    return (
        name if name.isprintable() else repr(name),
        format_seconds(kernel["seconds"]),
        f"{kernel['share']:.1%}",
        "-" if peak is None else f"{peak:.0%}",
        format_seconds(kernel["layout_seconds"]) if kernel["layouts"] else "-",
        kernel["schedule"],
        kernel["location"] or "-",
    )
