"""A timeline as one self-contained SVG, with a row for each engine and each shared resource."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from itertools import count, cycle

from irc.backends.engines.timeline import Timeline

_LEFT, _PLOT, _RIGHT, _TOP = 90, 1000, 70, 44
_ROW, _BAR, _KEY_WIDTH, _KEY_HEIGHT = 34, 24, 125, 20
_THINNEST = 0.6
"""Bars of one kind that are nearer than this many pixels are drawn as one."""
_MOST_TICKS = 10
_COLOURS = (
    *("#4477aa", "#ee7733", "#228833", "#ccbb44", "#aa3377"),
    *("#66ccee", "#cc3311", "#009988", "#999999", "#332288"),
)

_Bar = tuple[str, str, float, float]
"""A row, a kind, and the first and the last pixel."""


def picture(timeline: Timeline, title: str) -> str:
    shares, cycles = timeline.utilisation(), timeline.cycles
    tops = {row: _TOP + n * _ROW for n, row in enumerate(shares)}
    kinds = sorted({span.task.kind for span in timeline.spans})
    colours, scale = dict(zip(kinds, cycle(_COLOURS))), _PLOT / (cycles or 1)
    axis, across = _TOP + len(tops) * _ROW, _PLOT // _KEY_WIDTH
    width, height = _LEFT + _PLOT + _RIGHT, axis + 50 + -(-len(kinds) // across) * _KEY_HEIGHT

    duration = f"{cycles / timeline.megahertz:,.1f} µs at {timeline.megahertz:g} MHz"
    parts = [
        _box(0, 0, width, height, "white"),
        _text(_LEFT, 24, f"{title}: {cycles:,.0f} modelled cycles, {duration}"),
        _text(width - 12, _TOP - 6, "busy", "end"),
    ]
    for row, top in tops.items():
        parts += [_text(_LEFT - 10, top + 17, row, "end"), _box(_LEFT, top, _PLOT, _BAR, "#eee")]
        parts.append(_text(width - 12, top + 17, f"{shares[row]:.0%}", "end"))
    for row, kind, first, last in _bars(timeline, scale):
        parts.append(_box(_LEFT + first, tops[row], last - first, _BAR, colours[kind]))
    for tick in range(0, int(cycles) + 1, _tick_step(cycles)):
        x = _LEFT + tick * scale
        parts += [_box(x, axis - 8, 1, 6, "#333"), _text(x, axis + 13, f"{tick:,}", "middle")]
    parts += _legend(colours, axis + 34, across)
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def _bars(timeline: Timeline, scale: float) -> list[_Bar]:
    bars: list[_Bar] = []
    latest: dict[tuple[str, str], int] = {}
    for task, start, shared_from, end in sorted(timeline.spans, key=lambda span: span.start):
        for row, begin in ((task.engine, start), (task.resource, shared_from)):
            if row is None or begin == end:
                continue
            first, at = begin * scale, latest.get((row, task.kind))
            if at is not None and first - bars[at][3] < _THINNEST:
                bars[at] = row, task.kind, bars[at][2], max(bars[at][3], end * scale)
            else:
                latest[row, task.kind] = len(bars)
                bars.append((row, task.kind, first, end * scale))
    return bars


def _tick_step(cycles: float) -> int:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if cycles <= step * _MOST_TICKS))


def _legend(colours: Mapping[str, str], top: int, across: int) -> Iterator[str]:
    for n, (kind, colour) in enumerate(colours.items()):
        x, y = _LEFT + n % across * _KEY_WIDTH, top + n // across * _KEY_HEIGHT
        yield from (_box(x, y, 12, 12, colour), _text(x + 18, y + 11, kind))


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.2f}" y="{y}" width="{width:.2f}" height="{height}" fill="{colour}"/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    shown = "".join(c if c.isprintable() else "?" for c in text)
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(shown)}</text>'
