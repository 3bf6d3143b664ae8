"""The page's charts, as Plotly's data."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from irc.backends.engines.timeline import Span
from irc.mapping.schedule import Schedule
from irc.mapping.search import Point
from irc.mapping.study import Study
from irc.mapping.timeline import timeline_of
from irc.pages import COLOURS, GREY, Figure, axis, chart_text, figure

_MOST_BARS = 4000
"""Past this, bars of one layer that nearly touch are drawn as one."""
_MOST_SHOWN_CORES = 24


def timeline_figure(schedule: Schedule) -> Figure:
    timeline, traces = timeline_of(schedule), []
    rows = {row: number for number, row in enumerate(timeline.engines)}
    layers = (layer.name for layer in schedule.problem.workload.layers)
    colours = dict(zip(layers, cycle(COLOURS)))
    kinds: dict[str, list[Span]] = {name: [] for name in colours}
    for span in timeline.spans:
        kinds.setdefault(span.task.kind, []).append(span)
    gap = schedule.latency / _MOST_BARS if len(timeline.spans) > _MOST_BARS else -1
    for kind, spans in kinds.items():
        bars = _joined(spans, gap)
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "width": 0.7,
                "name": chart_text(kind),
                "y": [rows[bar[0].task.engine] for bar in bars],
                "base": [bar[0].start for bar in bars],
                "x": [bar[-1].end - bar[0].start for bar in bars],
                "hovertext": [*map(_describe, bars)],
                "hoverinfo": "text",
                "marker": {"color": colours.get(kind, GREY), "line": {"width": 0}},
            }
        )
    busy = timeline.utilisation()
    ticks = [f"{chart_text(row)}  {busy[row]:.0%}" for row in rows]
    return figure(
        traces,
        150 + 36 * len(rows) + 22 * (len(kinds) // 7),
        barmode="overlay",
        xaxis=axis("cycles", range=[0, schedule.latency]),
        yaxis=axis("", tickvals=[*rows.values()], ticktext=ticks, range=[len(rows) - 0.5, -0.5]),
    )


def memory_figure(schedule: Schedule) -> Figure:
    traces = []
    for (number, steps), colour in zip(schedule.occupancy().items(), cycle(COLOURS)):
        store = schedule.problem.machine.stores[number]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": f"{chart_text(store.name)}, {store.memory.bits / 8192:.4g} KiB",
                "x": [time for time, _ in steps],
                "y": [round(100 * bits / store.memory.bits, 2) for _, bits in steps],
                "hoverinfo": "x+y",
                "line": {"shape": "hv", "color": colour, "width": 1.5},
            }
        )
    cycles, share = (
        axis("cycles", range=[0, schedule.latency]),
        axis("% full", rangemode="tozero"),
    )
    return figure(traces, 340, xaxis=cycles, yaxis=share)


def pareto_figure(study: Study) -> Figure:
    traces = []
    for (name, outcome), colour in zip(study.outcomes.items(), COLOURS, strict=False):
        dots = {"color": colour, "size": 5, "opacity": 0.3}
        traces.append(_points(name, outcome.search.points, mode="markers", marker=dots))
        front = {"mode": "lines+markers", "line": {"color": colour, "shape": "hv"}}
        traces.append(_points(f"{name}: front", outcome.search.front, **front, marker={"size": 9}))
    return figure(traces, 420, xaxis=axis("cycles"), yaxis=axis("energy (µJ)"))


def _points(name: str, points: Sequence[Point], **style: Any) -> Figure:
    def describe(point: Point) -> str:
        cores = ",".join(map(str, point.allocation[:_MOST_SHOWN_CORES]))
        cores += "…" * (len(point.allocation) > _MOST_SHOWN_CORES)
        return f"cores {cores}<br>{point.latency:,} cycles, {point.energy / 1e6:,.3f} µJ"

    return {
        "type": "scatter",
        "name": name,
        "x": [point.latency for point in points],
        "y": [point.energy / 1e6 for point in points],
        "hovertext": [*map(describe, points)],
        "hoverinfo": "text",
        **style,
    }


def _joined(spans: Sequence[Span], gap: float) -> list[list[Span]]:
    bars: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: (span.task.engine, span.start)):
        last = bars[-1][-1] if bars else None
        if last and last.task.engine == span.task.engine and span.start - last.end <= gap:
            bars[-1].append(span)
        else:
            bars.append([span])
    return bars


def _describe(bar: Sequence[Span]) -> str:
    more = f" and {len(bar) - 1} more" if bar[1:] else ""
    return f"{chart_text(bar[0].task.label)}{more}<br>cycles {bar[0].start:,} to {bar[-1].end:,}"
