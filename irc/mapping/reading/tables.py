"""A table of tile costs, measured or from another model, to use in place of irc's own."""

from __future__ import annotations

from pathlib import Path

from irc.errors import suggestion
from irc.mapping.costs import Cost
from irc.mapping.machine import Machine
from irc.mapping.reading.documents import load
from irc.mapping.reading.mappings import names_of, read_computing_core
from irc.mapping.workload import Workload


def read_costs(path: Path, workload: Workload, machine: Machine) -> dict[tuple[int, int], Cost]:
    """The cost of a layer's largest tile, by the layer's number and the core."""
    known = [name for layer in workload.layers for name in names_of(layer)]
    rows: dict[tuple[str, int], Cost] = {}
    for entry in load(path).items():
        fields = entry.fields(("name", "core", "cycles", "energy_pj"))
        name, core = fields["name"].text(), read_computing_core(fields["core"], machine)
        if name not in known:
            raise fields["name"].error(f"no layer is called {name!r}{suggestion(name, known)}")
        if (name, core) in rows:
            raise entry.error(f"there is already a cost for {name!r} on core {core}")
        rows[name, core] = Cost(fields["cycles"].integer(1), fields["energy_pj"].number())
    return {
        (number, core): rows[name, core]
        for number, layer in enumerate(workload.layers)
        for core in machine.computing
        for name in reversed(names_of(layer))
        if (name, core) in rows
    }
