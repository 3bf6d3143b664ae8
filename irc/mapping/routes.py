"""The way that a block takes from one store to another."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from irc.errors import Error
from irc.mapping.machine import Channel, Machine, Store


@dataclass(frozen=True)
class Route:
    """A transfer holds all of its channels at once, and goes at the pace of the narrowest."""

    source: Store
    target: Store
    channels: tuple[Channel, ...]
    bandwidth: float

    def cycles(self, bits: int) -> int:
        return ceil(bits / self.bandwidth)

    def energy(self, bits: int) -> float:
        return (
            self.source.memory.read_energy * self.source.outlet.accesses(bits)
            + self.target.memory.write_energy * self.target.inlet.accesses(bits)
            + sum(channel.energy * ceil(bits / channel.bandwidth) for channel in self.channels)
        )


def routes_of(machine: Machine, cores: Iterable[int]) -> dict[tuple[int, int], Route]:
    """Between any two stores of these cores and the off-chip core, by the stores' numbers."""
    homes = (machine.homes[core].values() for core in (machine.offchip_core, *cores))
    stores = {number: machine.stores[number] for each in homes for number in each}
    ports, routes = _offchip_ports(machine), {}
    for a, source in stores.items():
        paths = _paths_from(machine, source)
        for b, target in stores.items():
            found = [paths[core] for core in target.cores if core in paths]
            if not found:
                ends = " and ".join(_named(machine, store.cores[0]) for store in (source, target))
                raise Error(f"core_connectivity: no link joins {ends}", machine.position)
            channels = min(found, key=len)
            if ports and machine.offchip in (a, b):
                channels += (ports[(source.outlet if a == machine.offchip else target.inlet).name],)
            widths = source.outlet.widest, target.inlet.widest, *(c.bandwidth for c in channels)
            if a != b:
                routes[a, b] = Route(source, target, channels, min(widths))
    return routes


def _paths_from(machine: Machine, store: Store) -> dict[int, tuple[Channel, ...]]:
    """With the fewest hops. One passes through the off-chip core only if it must."""
    paths: dict[int, tuple[Channel, ...]] = dict.fromkeys(store.cores, ())
    for barred in (machine.offchip_core, None):
        frontier = deque(paths)
        while frontier:
            if (here := frontier.popleft()) == barred:
                continue
            for there in machine.cores:
                if there not in paths and (channel := machine.channels.get((here, there))):
                    paths[there] = tuple(dict.fromkeys((*paths[here], channel)))
                    frontier.append(there)
    return paths


def _offchip_ports(machine: Machine) -> dict[str, Channel]:
    """Where several channels reach the off-chip memory, they take turns at its ports."""
    reaching = {c for ends, c in machine.channels.items() if machine.offchip_core in ends}
    store = machine.stores[machine.offchip]
    return {
        port.name: Channel(f"{store.memory.name} {port.name}", port.widest, 0, machine.position)
        for port in store.ports
        if len(reaching) > 1
    }


def _named(machine: Machine, core: int) -> str:
    return f"the off-chip core {core}" if core == machine.offchip_core else f"core {core}"
