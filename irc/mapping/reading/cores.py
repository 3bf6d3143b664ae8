"""A core's file, in ZigZag's form of July 2025 or of November 2024."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from irc.mapping.machine import DIRECTIONS, OPERANDS, READS, Core, Memory, Port, Unrolling
from irc.mapping.reading.documents import Entry, load
from irc.mapping.workload import AXES
from irc.wording import counted

_MEMORY_KEYS = ("size", "r_cost", "w_cost", "operands", "ports", "served_dimensions")
_OLD_PORT_KEYS = ("r_port", "w_port", "rw_port", "min_r_granularity", "min_w_granularity")
_WITHOUT_EFFECT = ("area", "latency", "mem_type")
"""These change neither time nor energy in ZigZag either."""


@dataclass(frozen=True)
class _Use:
    """A port, and what passes through it."""

    entry: Entry
    operand: str
    direction: str
    port: Port


def read_core(path: Path) -> Core:
    document = load(path)
    fields = document.fields(("name", "operational_array", "memories"), ("type", "dataflows"))
    array = fields["operational_array"].fields(
        ("unit_energy", "dimensions", "sizes"), ("unit_area", "input_precision")
    )
    names = [each.text() for each in array["dimensions"].items()]
    sizes = [each.integer() for each in array["sizes"].items()]
    if len(set(names)) != len(names):
        raise array["dimensions"].error("two dimensions have the same name")
    if len(sizes) != len(names):
        raise array["sizes"].error(
            f"expected {counted(len(names), 'size')}, one for each dimension"
        )
    kind = fields["type"].choice(("compute", "memory")) if "type" in fields else "compute"
    computes = kind == "compute" and all(sizes)
    core = Core(
        fields["name"].text(),
        computes,
        dict(zip(names, sizes, strict=True)),
        array["unit_energy"].number(),
        tuple(_memory(key.text(), value, names) for key, value in fields["memories"].members()),
        read_unrolling(fields["dataflows"], names) if "dataflows" in fields else {},
    )
    for operand, levels in core.levels.items():
        if not levels:
            raise fields["memories"].error(f"no memory holds the operand {operand}")
        if computes and (apart := [d for d in names if d not in levels[-1].served]):
            raise fields["memories"].error(
                f"{levels[-1].name!r} is the outermost memory for {operand}, "
                f"so its served_dimensions must include {', '.join(apart)}"
            )
    return core


def read_unrolling(entry: Entry, dimensions: Collection[str]) -> Unrolling:
    def factors(loops: Entry) -> Iterator[tuple[str, int]]:
        for axis, factor in (loop.pair("K, 32") for loop in loops.items()):
            yield read_axis(axis), factor.integer(1)

    return {key.choice(dimensions): tuple(factors(value)) for key, value in entry.members()}


def read_axis(entry: Entry) -> str:
    """Stream calls the rows of a matrix `D`, and the channels of an elementwise op `H`."""
    name = entry.choice((*AXES, "D", "H"))
    return {"D": "OY", "H": "K"}.get(name, name)


def _memory(name: str, entry: Entry, dimensions: Sequence[str]) -> Memory:
    is_old = entry.has("r_bw") or entry.has("w_bw")
    fields = entry.fields(
        (*_MEMORY_KEYS, *(("r_bw", "w_bw") if is_old else ())),
        ("auto_cost_extraction", *_WITHOUT_EFFECT, *(_OLD_PORT_KEYS if is_old else ())),
    )
    if (extraction := fields.get("auto_cost_extraction")) and extraction.flag():
        raise extraction.error("irc-map does not run CACTI; give r_cost and w_cost, and false here")
    operands = tuple(each.choice(OPERANDS) for each in fields["operands"].items())
    if not operands or len(set(operands)) != len(operands):
        raise fields["operands"].error("expected one operand or more, and each only once")
    uses = list(_old_uses(fields, operands) if is_old else _uses(fields["ports"], operands))
    return Memory(
        name,
        fields["size"].integer(1),
        fields["r_cost"].number(),
        fields["w_cost"].number(),
        operands,
        frozenset(each.choice(dimensions) for each in fields["served_dimensions"].items()),
        _ports(fields["ports"], uses, operands),
        fields["size"].position,
    )


def _uses(ports: Entry, operands: Sequence[str]) -> Iterator[_Use]:
    for entry in ports.items():
        fields = entry.fields(("name", "type", "bandwidth_min", "bandwidth_max", "allocation"))
        kind = fields["type"].choice(("read", "write", "read_write"))
        narrowest = fields["bandwidth_min"].integer(1)
        port = Port(fields["name"].text(), narrowest, fields["bandwidth_max"].integer(narrowest))
        for use in fields["allocation"].items():
            operand, direction = use.pair("I1, tl")
            needed = "read" if direction.choice(DIRECTIONS) in READS else "write"
            if needed not in kind:
                raise use.error(f"a {kind} port cannot {needed}")
            yield _Use(use, operand.choice(operands), direction.text(), port)


def _old_uses(fields: Mapping[str, Entry], operands: Sequence[str]) -> Iterator[_Use]:
    """The widths belong to the memory, and each operand has a mapping from directions to ports."""
    if len(entries := fields["ports"].items()) != len(operands):
        raise fields["ports"].error(
            f"expected {counted(len(operands), 'entry', 'entries')}, one for each operand"
        )
    for operand, entry in zip(operands, entries, strict=True):
        for direction, name in entry.fields((), DIRECTIONS).items():
            side = "r" if direction in READS else "w"
            widest = fields[f"{side}_bw"]
            narrowest = fields.get(f"min_{side}_granularity", widest).integer(1)
            yield _Use(
                name, operand, direction, Port(name.text(), narrowest, widest.integer(narrowest))
            )


def _ports(
    entry: Entry, uses: Sequence[_Use], operands: Sequence[str]
) -> dict[tuple[str, str], Port]:
    """A way that no port is given for takes the first that reads, or that writes, as it does."""
    ports: dict[tuple[str, str], Port] = {}
    for use in uses:
        if ports.setdefault((use.operand, use.direction), use.port) != use.port:
            raise use.entry.error(f"'{use.operand}, {use.direction}' already has another port")
    for direction in DIRECTIONS:
        alike = [use.port for use in uses if (use.direction in READS) == (direction in READS)]
        if not alike:
            raise entry.error(f"no port {'reads' if direction in READS else 'writes'} this memory")
        for operand in operands:
            ports.setdefault((operand, direction), alike[0])
    return ports
