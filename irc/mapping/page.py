"""`schedule.html`: one page that needs no other file and no network."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from plotly.io import to_html

from irc.mapping.figures import Figure, memory_figure, pareto_figure, timeline_figure
from irc.mapping.labels import core_label
from irc.mapping.study import Study

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 76em; margin: 1.5em auto;
       padding: 0 1em }
h1 { font-size: 1.4em; overflow-wrap: anywhere } h2 { font-size: 1.1em; margin: 1.4em 0 .2em }
p { color: #555; margin: .2em 0 .6em } .scrolls { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3em .8em; border-bottom: 1px solid #ddd; text-align: right; vertical-align: top }
th:first-child, td:first-child { text-align: left }
th, #comparison td:first-child { white-space: nowrap }
td code { overflow-wrap: anywhere } small { display: block; color: #666 }
.chosen { background: #e3eefa }
"""


def page(study: Study, report: Mapping[str, Any]) -> str:
    best, title = study.chosen.best, escape(f"{report['workload']} on {report['hardware']}")
    search = study.chosen.search
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><style>{_STYLE}</style></head><body>
<h1>{title}</h1>
<p>All figures are modelled. The charts show the {report["mode"]} schedule.</p>
{_comparison(report)}
<h2>Cores and links</h2>
<p>Each row has the share of the time that it is busy. A transfer has the colour of the layer whose
output it carries. Drag to zoom.</p>
{_chart("timeline", timeline_figure(best), with_library=True)}
<h2>Memory in use</h2>
{_chart("memory", memory_figure(best))}
<h2>Cost of a tile, by layer and core</h2>
<p>For each layer's largest tile, with the axes along the array. Chosen cores are shaded.</p>
{_costs(study, report)}
<h2>Latency and energy</h2>
<p>Each dot is an allocation. Search: {search.method}, {len(search.points)} of them each way.</p>
{_chart("pareto", pareto_figure(study))}
</body></html>
"""


def _chart(name: str, figure: Figure, with_library: bool = False) -> str:
    options = {
        "displaylogo": False,
        "responsive": True,
        "modeBarButtonsToRemove": [
            "sendChartToCloud",
            "select2d",
            "lasso2d",
            "zoomIn2d",
            "zoomOut2d",
        ],
    }
    return str(
        to_html(
            figure,
            options,
            include_plotlyjs=with_library,
            full_html=False,
            validate=False,
            div_id=name,
        )
    )


def _comparison(report: Mapping[str, Any]) -> str:
    def row(key: str) -> str:
        outcome, name = report[key], key.replace("_", " ")
        cells = [
            name,
            f"{outcome['latency_cycles']:,}",
            f"{outcome['energy_pj'] / 1e6:,.3f}",
            *(f"{bits / 8192:,.1f}" for bits in outcome["traffic_bits"].values()),
            f"{outcome['evictions']:,}",
            f"<code>{','.join(map(str, outcome['allocation']))}</code>",
        ]
        return "".join(_cell(cell, name == report["mode"]) for cell in cells)

    traffic = ("KiB from DRAM", "KiB to DRAM", "KiB between cores")
    heads = ["", "cycles", "energy (µJ)", *traffic, "evictions", "allocation"]
    return _table("comparison", heads, map(row, ("fused", "layer_by_layer")))


def _costs(study: Study, report: Mapping[str, Any]) -> str:
    machine = study.problem.machine

    def row(layer: Mapping[str, Any]) -> str:
        axes = ", ".join(f"{axis} {n}" for axis, n in layer["axes"].items() if n > 1)
        name = f"{escape(layer['name'])}<small>{escape(layer['operator'])}: {axes}</small>"
        cells = [_cell(name), _cell(str(layer["tiles"]))]
        for core in machine.computing:
            text = ""
            if cost := layer["tile_costs"].get(str(core)):
                text = f"{cost['cycles']:,} cycles, {cost['energy_pj']:,.0f} pJ"
                text += f"<small>{cost['unrolling']}</small>"
            cells.append(_cell(text, core in layer["cores"]))
        return "".join(cells)

    cores = (core_label(machine, core) for core in machine.computing)
    return _table("costs", ["layer", "tiles", *cores], map(row, report["layers"]))


def _cell(markup: str, is_chosen: bool = False) -> str:
    return f'<td class="chosen">{markup}</td>' if is_chosen else f"<td>{markup}</td>"


def _table(name: str, heads: Iterable[str], rows: Iterable[str]) -> str:
    head = "".join(f"<th>{escape(text)}</th>" for text in heads)
    body = "\n".join(f"<tr>{row}</tr>" for row in (head, *rows))
    return f'<div class="scrolls"><table id="{name}">\n{body}\n</table></div>'
