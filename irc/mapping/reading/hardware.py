"""An accelerator's file, in Stream's form of July 2025 or of November 2024."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import Path

from irc.errors import Diagnostic
from irc.mapping.machine import Channel, Core, Machine, Memory, Store
from irc.mapping.reading.cores import read_core
from irc.mapping.reading.documents import Entry, load

Warn = Callable[[Diagnostic], None]
_Joint = tuple[tuple[int, int], Channel]

_KEYS = ("name", "cores", "core_connectivity")
_OPTIONAL_KEYS = ("unit_energy_cost", "core_memory_sharing")


def read_hardware(path: Path, warn: Warn) -> Machine:
    document, read_once = load(path), cache(read_core)
    is_old = document.has("offchip_core")
    own_keys = ("offchip_core", "bandwidth") if is_old else ("offchip_core_id",)
    fields = document.fields((*_KEYS, *own_keys), _OPTIONAL_KEYS)
    cores: dict[int, Core] = {}
    for key, value in sorted(fields["cores"].members(), key=lambda each: each[0].integer()):
        if key.integer() in cores:
            raise key.error(f"core {key.integer()} is given twice")
        cores[key.integer()] = read_once(_core_file(value, path))
    offchip_entry = fields[own_keys[0]]
    offchip = max(cores, default=0) + 1 if is_old else read_core_number(offchip_entry, cores)
    if is_old:
        cores[offchip] = read_once(_core_file(offchip_entry, path))
    if len({levels[-1] for levels in cores[offchip].levels.values()}) > 1:
        raise offchip_entry.error("the off-chip core must keep all operands in one last memory")

    energy = fields["unit_energy_cost"].number() if "unit_energy_cost" in fields else 0
    stores = _stores(cores, offchip, fields.get("core_memory_sharing"))
    joints = [*_old_joints(fields, cores, stores, energy)] if is_old else []
    for entry in () if is_old else fields["core_connectivity"].items():
        joints += _connection(entry, cores, energy)
    channels = dict(joints)  # As in Stream, the last connection of two cores is the one they use.
    used = {channel.position for channel in channels.values()}
    if idle := [*dict.fromkeys(c.position for _, c in joints if c.position not in used)]:
        which = f"this connection and {len(idle) - 1} more" if idle[1:] else "this connection"
        message = f"nothing will use {which}: two cores take the last one that joins them"
        warn(Diagnostic(message, idle[0], "warning"))
    position = fields["core_connectivity"].position
    machine = Machine(fields["name"].text(), cores, offchip, stores, channels, position)
    if not machine.computing:
        raise fields["cores"].error("no core computes")
    return machine


def read_core_number(entry: Entry, known: Collection[int]) -> int:
    if (number := entry.integer()) not in known:
        listed = ", ".join(map(str, known)) or "none"
        raise entry.error(f"unknown core {number}; the cores are {listed}")
    return number


def _core_file(entry: Entry, hardware: Path) -> Path:
    name = entry.text("a file's name").replace("\\", "/")
    for folder in (hardware.parent, hardware.parent / "cores", Path()):
        if os.path.isfile(folder / name):  # noqa: PTH113 (`Path` raises on a name that is too long.)
            return folder / name
    raise entry.error(f"there is no file {name!r} in '{hardware.parent}', its cores/, or here")


def _group(entry: Entry, cores: Collection[int]) -> list[int]:
    group = [read_core_number(each, cores) for each in entry.words()]
    if len(set(group)) != len(group) or len(group) < 2:
        raise entry.error("expected two cores or more, and each only once")
    return group


def _bandwidth(entry: Entry) -> float:
    if (bandwidth := entry.number("a number of bits per cycle")) < 1e-6:
        raise entry.expected("a number of bits per cycle, above 0")
    return bandwidth


def _connection(entry: Entry, cores: Collection[int], energy: float) -> Iterator[_Joint]:
    fields = entry.fields(("cores", "bandwidth"), ("type", "unit_energy_cost"))
    group = _group(fields["cores"], cores)
    is_bus = "type" in fields and fields["type"].choice(("link", "bus")) == "bus"
    if not is_bus and len(group) != 2:
        raise fields["cores"].error("a link joins exactly two cores; for more, add 'type: bus'")
    energy = fields["unit_energy_cost"].number() if "unit_energy_cost" in fields else energy
    channel = Channel("", _bandwidth(fields["bandwidth"]), energy, entry.position)
    return _joints(group, channel, is_bus)


def _joints(group: list[int], channel: Channel, is_bus: bool) -> Iterator[_Joint]:
    bus = replace(channel, name=f"bus {','.join(map(str, group))}")
    for a, b in permutations(group, 2):
        yield (a, b), bus if is_bus else replace(channel, name=f"link {a}→{b}")


def _old_joints(
    fields: Mapping[str, Entry], cores: Mapping[int, Core], stores: list[Store], energy: float
) -> Iterator[_Joint]:
    """Connections are lists of cores, and each port of the off-chip memory is a bus to all."""
    *chip, offchip = cores
    for entry in fields["core_connectivity"].items():
        group = _group(entry, chip)
        channel = Channel("", _bandwidth(fields["bandwidth"]), energy, entry.position)
        yield from _joints(group, channel, is_bus=len(group) > 2)
    dram, position = stores[-1], fields["offchip_core"].position
    buses = {
        port.name: Channel(f"off-chip {port.name}", port.widest, energy, position)
        for port in dram.ports
    }
    for core in chip:
        yield (offchip, core), buses[dram.outlet.name]
        yield (core, offchip), buses[dram.inlet.name]


def _stores(cores: Mapping[int, Core], offchip: int, sharing: Entry | None) -> list[Store]:
    """A core that neither computes nor is off the chip only passes transfers on."""
    owners: dict[tuple[int, Memory], tuple[int, ...]] = {
        (number, levels[-1]): (number,)
        for number, core in cores.items()
        if core.computes or number == offchip
        for levels in core.levels.values()
    }
    able = [number for number, core in cores.items() if core.computes and number != offchip]
    for entry in sharing.items() if sharing else ():
        last = [(number, cores[number].memories[-1]) for number in _group(entry, able)]
        if len({(memory.name, memory.bits, memory.operands) for _, memory in last}) > 1:
            raise entry.error("these cores' last memories differ in name, size or operands")
        if any(len(owners.get(each, ())) != 1 for each in last):
            raise entry.error("one of these cores already shares its memory")
        owners[last[0]] = tuple(owners.pop(each)[0] for each in last)
    return [
        Store(f"core {'+'.join(map(str, group))} {memory.name}", group, memory)
        for (_, memory), group in sorted(owners.items(), key=lambda each: each[1])
    ]
