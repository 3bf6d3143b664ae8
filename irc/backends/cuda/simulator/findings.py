"""What a run found, and how to read that from the engine's report."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from irc.errors import Error, Position, SourceName

_HEADINGS = {
    "errors": "error",
    "out_of_bounds": "out of bounds",
    "divergent_barriers": "divergent barrier",
    "races": "race",
    "bank_conflicts": "bank conflict",
}
_SITE = re.compile(r"@(\d+)")


@dataclass(frozen=True)
class Launch:
    name: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    shared_accesses: int
    """One for each time that a warp, or a part of one, executes a shared access."""
    bank_conflicts: int


@dataclass(frozen=True)
class Findings:
    status: int
    """The `cudaError_t` that the host function returned, or that a trap left."""
    races: int
    """Accesses that race with an earlier one."""
    divergent_barriers: int
    """Blocks that were abandoned at a barrier, and warps that were stuck at a shuffle."""
    out_of_bounds: int
    """Threads that were stopped at a stray or misaligned access, and copies that were refused."""
    bank_conflicts: int
    """Cycles of shared memory beyond one for each phase."""
    messages: tuple[str, ...]
    """The first few findings of each kind, with bank conflicts last."""
    launches: tuple[Launch, ...]


def read_report(
    report: str, source: SourceName, lines_of: Callable[[Iterable[int]], Mapping[int, int]]
) -> Findings | None:
    """None if the report was cut short. Raises an `Error` if the engine gave up."""
    records: dict[str, list[list[str]]] = defaultdict(list)
    for line in report.split("\n")[:-1]:
        kind, *fields = line.split("\t")
        records[kind].append(fields)

    located = [fields[-2:] for fields in records["message"] + records["fatal"]]
    lines = lines_of({int(at) for site, text in located for at in [site, *_SITE.findall(text)]})

    def position(site: str) -> Position | None:
        return Position(source, lines[int(site)], 1) if int(site) in lines else None

    def message(kind: str, site: str, text: str) -> str:
        text = _SITE.sub(lambda found: f"line {lines.get(int(found[1]), '?')}", text)
        if (at := position(site)) is None:
            return f"{source}: {_HEADINGS[kind]}: {text}"
        return "\n".join([f"{source}:{at.line}: {_HEADINGS[kind]}: {text}", *_quoted(at)])

    for site, reason in records["fatal"]:
        raise Error(f"cuda-sim stopped: {reason}", position(site))
    counts = {name: int(count) for name, count in records["count"]}
    if "status" not in counts:
        return None
    described = sorted(records["message"], key=lambda fields: list(_HEADINGS).index(fields[0]))
    return Findings(
        **counts,
        messages=tuple(dict.fromkeys(message(*fields) for fields in described)),
        launches=tuple(_launch(*fields) for fields in records["launch"]),
    )


def _quoted(position: Position) -> list[str]:
    return [f"  {line.strip()}" for line in position.excerpt()[:1]]


def _launch(name: str, grid: str, block: str, *counts: str) -> Launch:
    grid_size, block_size = (tuple(map(int, shape.split(" x "))) for shape in (grid, block))
    return Launch(name, grid_size, block_size, *map(int, counts))
