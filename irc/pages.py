"""Pages with Plotly charts that need no other file and no network."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from plotly.io import to_html
from plotly.offline import get_plotlyjs

Figure = Mapping[str, Any]
"""Plotly's data, or a part of it."""

COLOURS = (
    *("#4477aa", "#ee7733", "#228833", "#ccbb44", "#aa3377", "#66ccee"),
    *("#cc3311", "#009988", "#332288", "#ee99aa", "#997700"),
)
GREY = "#999999"

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 76em; margin: 1.5em auto;
       padding: 0 1em }
h1, h2 { overflow-wrap: anywhere }
h1 { font-size: 1.4em } h2 { font-size: 1.1em; margin: 1.4em 0 .2em }
p { color: #555; margin: .2em 0 .6em } .scrolls { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3em .8em; border-bottom: 1px solid #ddd; text-align: right; vertical-align: top }
th:first-child, td:first-child { text-align: left } th { white-space: nowrap }
td code { overflow-wrap: anywhere } small { display: block; color: #666 }
.chosen { background: #e3eefa }
"""
_CHART_OPTIONS = {
    "displaylogo": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["sendChartToCloud", "select2d", "lasso2d", "zoomIn2d", "zoomOut2d"],
}


def document(title: str, markup: str, style: str = "") -> str:
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><style>{_STYLE}{style}</style>
<script>{get_plotlyjs()}</script></head><body>
<h1>{escape(title)}</h1>
{markup}
</body></html>
"""


def table(name: str, heads: Iterable[str], rows: Iterable[str]) -> str:
    """`heads` are text, and each row is the markup of its cells."""
    head = "".join(f"<th>{escape(text)}</th>" for text in heads)
    body = "\n".join(f"<tr>{row}</tr>" for row in (head, *rows))
    return f'<div class="scrolls"><table id="{name}">\n{body}\n</table></div>'


def cell(markup: str, is_chosen: bool = False) -> str:
    return f'<td class="chosen">{markup}</td>' if is_chosen else f"<td>{markup}</td>"


def chart(name: str, figure: Figure) -> str:
    parts = {"include_plotlyjs": False, "full_html": False}
    return str(to_html(figure, _CHART_OPTIONS, **parts, validate=False, div_id=name))


def chart_text(name: str) -> str:
    """Plotly reads tags in text, so every name in a figure goes through this."""
    return escape(name, quote=False)


def axis(title: str, **more: Any) -> Figure:
    return {"title": {"text": title}, "automargin": True, "zeroline": False, **more}


def figure(traces: Sequence[Figure], height: int, **layout: Any) -> Figure:
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}
    margin = {"l": 190, "r": 40, "t": 30, "b": 45}
    common = {"height": height, "showlegend": True, "legend": legend, "margin": margin}
    pointer = {"hovermode": "closest", "modebar": {"orientation": "v"}}
    return {"data": traces, "layout": {**common, **pointer, **layout}}
