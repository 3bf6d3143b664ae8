"""The report's chart of time against trial, as Plotly's data."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from textwrap import shorten, wrap
from typing import Any

from plotly.colors import sample_colorscale

from irc.api.timing import format_seconds, unit_of
from irc.pages import COLOURS, GREY, Figure, axis, chart_text, figure
from irc.tuning.records import Finding, Trial

_HEIGHT, _STRIP_ROW = 430, 24
"""In pixels: the chart, and each row above it of trials that have no time."""
_MOST_TICKS = 16
_LONGEST_TICK = 40
_LINEAR_SPREAD = 4
"""Times that spread by more than this factor get a logarithmic axis."""
_DARK, _RED = "#222222", "#cc3311"


def trials_figure(finding: Finding, is_modelled: bool) -> Figure:
    """The first trace is of the timed trials, and takes any of the `colourings`."""
    seconds = {t.number: t.outcome.seconds for t in finding.trials if t.outcome.seconds is not None}
    unit, size = unit_of(min(seconds.values()))
    times = {number: each / size for number, each in seconds.items()}
    ends = [0, finding.trials[-1].number]
    lowest = [*accumulate(times.values(), min)]
    colouring = next(iter(colourings(finding).values()), _marker(color=COLOURS[0]))
    dots = _dots(_timed(finding), [*times.values()], marker=colouring, showlegend=False)
    ring = {"symbol": "circle-open", "size": 18, "color": _RED, "line": {"width": 2}}
    traces = [
        dots,
        _line("default", ends, [times[0]] * 2, color=GREY, dash="dash"),
        _line("best so far", [*times, ends[1]], [*lowest, lowest[-1]], color=_DARK, shape="hv"),
        _dots([finding.best], [times[finding.best.number]], name="chosen", marker=ring),
    ]
    untimed = [trial for trial in finding.trials if trial.number not in times]
    states = [trial.outcome.state for trial in untimed]
    strip = _STRIP_ROW * len(set(states))
    share = strip / (_HEIGHT + strip)
    if untimed:
        cross = {"symbol": "x", "size": 8, "color": [_colour_of(state) for state in states]}
        traces.append(_dots(untimed, states, marker=cross, yaxis="y2", showlegend=False))
    is_wide = 0 < _LINEAR_SPREAD * lowest[-1] < max(times.values())
    scale = {"type": "log", "tickformat": "~g"} if is_wide else {"rangemode": "tozero"}
    title = f"{'modelled ' * is_modelled}time ({unit})"
    return figure(
        traces,
        _HEIGHT + strip,
        margin={"l": 80, "r": 40, "t": 30, "b": 45},
        modebar={"orientation": "h"},
        xaxis=axis("trial", **({"dtick": 1} if len(finding.trials) < 10 else {})),
        yaxis=axis(title, domain=[0, 1 - share - 0.03 * bool(strip)], **scale),
        yaxis2=axis("", domain=[1 - share, 1], type="category", fixedrange=True),
    )


def colourings(finding: Finding) -> dict[str, Figure]:
    """The markers of the timed trials, by parameter. The most important comes first."""
    timed = _timed(finding)
    names = dict.fromkeys(name for trial in timed for name in trial.values)
    ranked = sorted(names, key=lambda name: -finding.importances.get(name, 0))
    return {name: _colouring([trial.values.get(name) for trial in timed]) for name in ranked}


def _colouring(values: Sequence[Any]) -> Figure:
    """A scale with a step for each value, which is also the key. A trial without one is grey."""
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    is_numeric = all(isinstance(value, int | float) for value in distinct)
    distinct.sort(key=float if is_numeric else str)
    count, places = len(distinct), {value: at for at, value in enumerate(distinct)}
    colours: Sequence[str] = COLOURS[:count]
    if count > len(COLOURS) or (is_numeric and count > 2):
        colours = sample_colorscale("Viridis", count)
    steps = [[(at + end) / count, colour] for at, colour in enumerate(colours) for end in (0, 1)]
    ticks = range(0, count, -(-count // _MOST_TICKS))
    key = {
        "tickvals": [*ticks],
        "ticktext": [chart_text(_cut(str(distinct[at]))) for at in ticks],
        "lenmode": "pixels",
        "len": 20 + 22 * len(ticks),
        "y": 1,
        "yanchor": "top",
        "thickness": 14,
        "outlinewidth": 0,
    }
    numbers = [places.get(value, GREY) for value in values]
    return _marker(color=numbers, colorscale=steps, cmin=-0.5, cmax=count - 0.5, colorbar=key)


def _timed(finding: Finding) -> list[Trial]:
    return [trial for trial in finding.trials if trial.outcome.seconds is not None]


def _marker(**colours: Any) -> Figure:
    return {"size": 9, "line": {"width": 0.5, "color": _DARK}, **colours}


def _colour_of(state: str) -> str:
    return GREY if state in ("illegal", "repeat") else _RED


def _dots(trials: Sequence[Trial], heights: Sequence[object], **style: Any) -> Figure:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [trial.number for trial in trials],
        "y": heights,
        "hovertext": [*map(_describe, trials)],
        "hoverinfo": "text",
        "hoverlabel": {"align": "left", "bgcolor": "white"},
        **style,
    }


def _line(name: str, x: Sequence[int], y: Sequence[float], **line: str) -> Figure:
    style = {"line": {"width": 1.5, **line}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, **style}


def _describe(trial: Trial) -> str:
    outcome = trial.outcome
    verdict = outcome.state if outcome.seconds is None else format_seconds(outcome.seconds)
    lines = [f"trial {trial.number}{', the default' * (not trial.number)}: {verdict}"]
    lines += [f"{name} = {value}" for name, value in trial.values.items()]
    lines += wrap(shorten(outcome.message, 400), 80)
    return "<br>".join(map(chart_text, lines))


def _cut(label: str) -> str:
    return label if len(label) <= _LONGEST_TICK else f"{label[: _LONGEST_TICK - 1]}…"
