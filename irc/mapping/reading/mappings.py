"""A mapping's file: for each layer, the cores that may run it and how it is cut."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from irc.errors import Diagnostic, Error, suggestion
from irc.mapping.directives import DEFAULT_OPERANDS, Cut, Directive
from irc.mapping.machine import OPERANDS, Machine
from irc.mapping.reading.cores import read_axis, read_unrolling
from irc.mapping.reading.documents import Entry, load
from irc.mapping.reading.hardware import Warn, read_core_number
from irc.mapping.workload import REDUCING_AXES, Layer, Workload

DEFAULT = "default"

_KEYS = (
    *("core_allocation", "core_allocation_is_fixed", "intra_core_tiling", "inter_core_tiling"),
    *("spatial_mapping", "spatial_mapping_hint", "memory_operand_links"),
)
_REFUSED = {
    "temporal_ordering": "irc-map chooses the order of a tile's loops itself",
    "layer_dimension_names": "irc-map names a layer's axes by how it reads its operands",
}


def read_mapping(path: Path, workload: Workload, machine: Machine, warn: Warn) -> list[Directive]:
    """A directive for each layer. As in Stream, one that has no tiling takes that of `default`."""
    document, entries = load(path), dict[str, Directive]()
    for entry in document.items():
        fields = entry.fields(("name",), (*_KEYS, *_REFUSED))
        if (name := fields["name"].text()) in entries:
            raise fields["name"].error(f"there is already an entry for {name!r}")
        entries[name] = replace(_directive(fields, machine), position=entry.position)
    known = [name for layer in workload.layers for name in names_of(layer)]
    for name, directive in entries.items():
        if name not in (*known, DEFAULT):
            fused = ": it is fused into another" if name in workload.absorbed else ""
            message = f"no layer is called {name!r}{fused or suggestion(name, known)}"
            warn(Diagnostic(message, directive.position, "warning"))
    default, directives = entries.get(DEFAULT, Directive(())), []
    for layer in workload.layers:
        own = next((entries[name] for name in names_of(layer) if name in entries), None)
        if own is None:
            message = f"no entry names the layer {layer.name!r}; add one called {DEFAULT!r}"
            raise Error(message, document.position)
        within, across = own.within or default.within, own.across or default.across
        directives.append(replace(own, within=within, across=across))
    return directives


def names_of(layer: Layer) -> tuple[str, ...]:
    """The names that stand for a layer, the most particular first."""
    return layer.name, layer.node, layer.operator, DEFAULT


def read_computing_core(entry: Entry, machine: Machine) -> int:
    if (number := read_core_number(entry, machine.cores)) not in machine.computing:
        raise entry.error(f"core {number} cannot compute: it is a memory, or its array is empty")
    return number


def _directive(fields: Mapping[str, Entry], machine: Machine) -> Directive:
    for key, reason in _REFUSED.items():
        if key in fields and fields[key].items():
            raise fields[key].error(f"this key is not supported: {reason}")
    cores = machine.computing[:1]
    if allocation := fields.get("core_allocation"):
        cores = tuple(read_computing_core(each, machine) for each in allocation.words())
        if not cores:
            raise allocation.error("expected one core or more")
    across = tuple(_cuts(fields.get("inter_core_tiling"), "*"))
    if (fixed := fields.get("core_allocation_is_fixed")) and fixed.flag():
        across = _fixed(across, len(cores), fixed)
    directive = Directive(cores, tuple(_cuts(fields.get("intra_core_tiling"))), across)
    dimensions = dict.fromkeys(name for core in cores for name in machine.cores[core].array)
    if entry := fields.get("spatial_mapping"):
        directive = replace(directive, unrolling=read_unrolling(entry, dimensions))
    if entry := fields.get("spatial_mapping_hint"):
        directive = replace(directive, hints=_hints(entry, dimensions))
    if entry := fields.get("memory_operand_links"):
        links = entry.fields(tuple(DEFAULT_OPERANDS))
        operands = {role: operand.choice(OPERANDS) for role, operand in links.items()}
        if len(set(operands.values())) < len(operands) or operands["O"] != "O":
            raise entry.error("expected O for O, and I1 and I2 in either order for I and W")
        directive = replace(directive, operands=operands)
    return directive


def _cuts(entry: Entry | None, *wildcards: str) -> Iterator[Cut]:
    for cut in entry.items() if entry else ():
        name, pieces = cut.pair("OY, all")
        if (axis := read_axis(name)) in REDUCING_AXES:
            raise cut.error(f"a tile finishes its outputs, so the summed axis {axis} cannot be cut")
        if (text := pieces.text()) in ("all", *wildcards):
            yield Cut(axis, "all" if text == "all" else "*")
        else:
            yield Cut(axis, pieces.integer(1))


def _fixed(across: tuple[Cut, ...], cores: int, entry: Entry) -> tuple[Cut, ...]:
    """A layer that has as many parts as cores takes them in order."""
    if [cut.pieces for cut in across if cut.pieces != 1] in ([cores], ["*"]):
        return tuple(Cut(cut.axis, cores) for cut in across if cut.pieces != 1)
    if cores > 1:
        raise entry.error(f"{cores} fixed cores need an inter_core_tiling into {cores} pieces")
    return across


def _hints(entry: Entry, dimensions: Collection[str]) -> dict[str, tuple[str, ...]]:
    return {
        key.choice(dimensions): tuple(map(read_axis, axes.items())) for key, axes in entry.members()
    }
