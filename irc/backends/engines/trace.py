"""A timeline as files: a trace in the JSON that Perfetto opens, and a picture beside it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irc.backends.engines.picture import picture
from irc.backends.engines.timeline import Timeline
from irc.errors import Error


def trace_files(timeline: Timeline, title: str, path: Path) -> dict[Path, str | bytes]:
    if not path.name or path.suffix == ".svg" or path == Path("-"):
        raise Error(f"expected a name such as trace.json for the trace, got '{path}'")
    return {path: trace(timeline, title), path.with_suffix(".svg"): picture(timeline, title)}


def trace(timeline: Timeline, title: str) -> str:
    events = ",\n".join(map(json.dumps, _events(timeline, title)))
    return f'{{"displayTimeUnit": "ns", "traceEvents": [\n{events}\n]}}\n'


def _events(timeline: Timeline, title: str) -> Iterator[dict[str, Any]]:
    """A track for each engine, a slice for each task, and a flow for each arrow."""

    def at(engine: str, cycle: float) -> dict[str, Any]:
        return {"pid": 1, "tid": timeline.engines.index(engine) + 1, "ts": microseconds(cycle)}

    def microseconds(cycle: float) -> float:
        """In whole nanoseconds, so that rounding makes no two slices overlap."""
        return round(cycle / timeline.megahertz, 3)

    yield {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": title}}
    for engine in timeline.engines:
        yield {"ph": "M", "name": "thread_name", **at(engine, 0), "args": {"name": engine}}
    for task, start, _, end in timeline.spans:
        length = round(microseconds(end) - microseconds(start), 3)
        details = {"task": task.label, "first cycle": round(start), "cycles": round(end - start)}
        yield {
            "ph": "X",
            "name": task.kind,
            **at(task.engine, start),
            "dur": length,
            "args": details,
        }
    for number, ends in enumerate(timeline.arrows):
        for phase, span in zip("sf", (timeline.spans[end] for end in ends), strict=True):
            inside = at(span.task.engine, (span.start + span.end) / 2)
            yield {"ph": phase, "name": "wait", "cat": "wait", "id": number, "bp": "e", **inside}
