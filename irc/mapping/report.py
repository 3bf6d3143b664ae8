"""A study as JSON-ready data, and as the few lines that the command prints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby
from math import prod
from typing import Any

from irc.mapping.problem import Problem
from irc.mapping.schedule import Schedule
from irc.mapping.search import Point, space_of
from irc.mapping.study import Outcome, Study
from irc.mapping.timeline import timeline_of
from irc.wording import counted

Report = dict[str, Any]


def report_of(study: Study, workload: str) -> Report:
    problem, best = study.problem, study.chosen.best
    stores = problem.machine.stores
    return {
        **_figures(best),
        "workload": workload,
        "hardware": problem.machine.name,
        "mode": "fused" if study.options.fused else "layer by layer",
        "objective": study.options.objective,
        "pareto": [*map(_point, study.chosen.search.front)],
        "fused": _outcome(study.fused),
        "layer_by_layer": _outcome(study.layer_by_layer),
        "allocations": space_of(problem),
        "tiles": len(problem.graph.tiles),
        "dependences": sum(len(tile.needs) for tile in problem.graph.tiles),
        "utilisation": {row: round(n, 4) for row, n in timeline_of(best).utilisation().items()},
        "memories": {
            stores[store].name: {
                "capacity_bits": stores[store].memory.bits,
                "peak_bits": max(bits for _, bits in steps),
            }
            for store, steps in best.occupancy().items()
        },
        "layers": [*_layers(problem, best)],
    }


def summary(report: Mapping[str, Any]) -> str:
    layers, tiles = counted(len(report["layers"]), "layer"), counted(report["tiles"], "tile")
    lines = [
        f"{report['workload']} on {report['hardware']}: "
        f"{layers} in {tiles}; all costs are modelled",
        f"{'':14} {'cycles':>13} {'energy (µJ)':>12} {'off chip (KiB)':>15}  allocation",
    ]
    for key in ("fused", "layer_by_layer"):
        row, traffic = report[key], report[key]["traffic_bits"]
        offchip = (traffic["off_chip_reads"] + traffic["off_chip_writes"]) / 8192
        costs = f"{row['latency_cycles']:13,} {row['energy_pj'] / 1e6:12,.3f} {offchip:15,.1f}"
        lines.append(f"{key.replace('_', ' '):14} {costs}  {','.join(map(str, row['allocation']))}")
    if (method := report["fused"]["search"]) != "given":
        tried, front = len(report["fused"]["evaluated"]), len(report["pareto"])
        lines.append(
            f"{method} search of {counted(tried, 'allocation')}: {front} on the Pareto front"
        )
    return "\n".join(lines)


def _point(point: Point) -> Report:
    allocation = [*point.allocation]
    return {"latency_cycles": point.latency, "energy_pj": point.energy, "allocation": allocation}


def _figures(schedule: Schedule) -> Report:
    layers = enumerate(schedule.problem.workload.layers)
    stacks = groupby(layers, key=lambda each: schedule.stacks[each[0]])
    return {
        **_point(Point(schedule.latency, round(schedule.energy, 3), schedule.allocation)),
        "energy_breakdown_pj": {kind: round(n, 3) for kind, n in schedule.energies.items()},
        "traffic_bits": schedule.traffic(),
        "evictions": schedule.evictions,
        "stacks": [[layer.name for _, layer in stack] for _, stack in stacks],
    }


def _outcome(outcome: Outcome) -> Report:
    return {
        **_figures(outcome.best),
        "search": outcome.search.method,
        "pareto": [*map(_point, outcome.search.front)],
        "evaluated": [*map(_point, outcome.search.points)],
    }


def _layers(problem: Problem, schedule: Schedule) -> Iterator[Report]:
    graph = problem.graph
    placed = zip(graph.parts, schedule.allocation, strict=True)
    for number, members in groupby(placed, key=lambda each: each[0].layer):
        layer, tiling = problem.workload.layers[number], problem.tilings[number]
        parts, cores = zip(*members, strict=True)
        costs = {c: cost for p in parts[::-1] for c, cost in problem.costs[p.tiles[0]].items()}
        axes = {**layer.parallel, **layer.reducing}
        earlier = sorted(graph.tiles[tile].layer for tile in graph.ancestors(parts[0].tiles[0]))
        yield {
            "name": layer.name,
            "operator": layer.operator,
            "axes": axes,
            "operations": prod(axes.values()),
            "bits": layer.precision._asdict(),
            "cores": [*cores],
            "inter_core_tiling": tiling.across,
            "intra_core_tiling": tiling.within,
            "tiles": sum(len(part.tiles) for part in parts),
            "first_tile_needs": {
                problem.workload.layers[source].name: len([*tiles])
                for source, tiles in groupby(earlier)
            },
            "tile_costs": {
                str(core): {"cycles": cycles, "energy_pj": round(energy, 3), "unrolling": unrolling}
                for core, (cycles, energy, unrolling) in sorted(costs.items())
            },
        }
