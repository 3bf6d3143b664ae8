"""`schedule.html`: one page that needs no other file and no network."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from typing import Any

from irc.mapping.figures import memory_figure, pareto_figure, timeline_figure
from irc.mapping.labels import core_label
from irc.mapping.study import Study
from irc.pages import cell, chart, document, table


def page(study: Study, report: Mapping[str, Any]) -> str:
    best, title = study.chosen.best, f"{report['workload']} on {report['hardware']}"
    search = study.chosen.search
    markup = f"""
<p>All figures are modelled. The charts show the {report["mode"]} schedule.</p>
{_comparison(report)}
<h2>Cores and links</h2>
<p>Each row has the share of the time that it is busy. A transfer has the colour of the layer whose
output it carries. Drag to zoom.</p>
{chart("timeline", timeline_figure(best))}
<h2>Memory in use</h2>
{chart("memory", memory_figure(best))}
<h2>Cost of a tile, by layer and core</h2>
<p>For each layer's largest tile, with the axes along the array. Chosen cores are shaded.</p>
{_costs(study, report)}
<h2>Latency and energy</h2>
<p>Each dot is an allocation. Search: {search.method}, {len(search.points)} of them each way.</p>
{chart("pareto", pareto_figure(study))}"""
    return document(title, markup, "#comparison td:first-child { white-space: nowrap }")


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
        return "".join(cell(each, name == report["mode"]) for each in cells)

    traffic = ("KiB from DRAM", "KiB to DRAM", "KiB between cores")
    heads = ["", "cycles", "energy (µJ)", *traffic, "evictions", "allocation"]
    return table("comparison", heads, map(row, ("fused", "layer_by_layer")))


def _costs(study: Study, report: Mapping[str, Any]) -> str:
    machine = study.problem.machine

    def row(layer: Mapping[str, Any]) -> str:
        axes = ", ".join(f"{axis} {n}" for axis, n in layer["axes"].items() if n > 1)
        name = f"{escape(layer['name'])}<small>{escape(layer['operator'])}: {axes}</small>"
        cells = [cell(name), cell(str(layer["tiles"]))]
        for core in machine.computing:
            text = ""
            if cost := layer["tile_costs"].get(str(core)):
                text = f"{cost['cycles']:,} cycles, {cost['energy_pj']:,.0f} pJ"
                text += f"<small>{cost['unrolling']}</small>"
            cells.append(cell(text, core in layer["cores"]))
        return "".join(cells)

    cores = (core_label(machine, core) for core in machine.computing)
    return table("costs", ["layer", "tiles", *cores], map(row, report["layers"]))
