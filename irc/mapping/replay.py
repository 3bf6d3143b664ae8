"""Executes a schedule on real numbers, cycle by cycle, and compares with the reference.

Each store holds only what the schedule has put there and not yet dropped. Tiles run in the
reference interpreter, whose every read is checked against that, so the check trusts neither the
receptive fields nor the scheduler.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import BlockArgument, SSAValue

from irc.analysis.loops import captured_by
from irc.api.arguments import random_arguments
from irc.api.comparison import compare
from irc.arrays import Array, plausible_weights
from irc.backends.reference.computes import run_compute
from irc.backends.reference.interpreter import evaluate, run_function
from irc.dialects.elements import dtype_of, shape_of
from irc.dialects.tensor import ComputeOp, ReshapeOp
from irc.errors import Error
from irc.mapping.importing import Program, stored
from irc.mapping.labels import block_label, tile_label
from irc.mapping.schedule import Run, Schedule, Stay, Transfer
from irc.mapping.workload import Box

_FINISH, _DROP, _CLAIM, _START = range(4)
"""The order of what happens in one cycle."""


def check(
    program: Program, schedule: Schedule, seed: int
) -> tuple[dict[str, float], dict[str, Array]]:
    """Gives the relative error of each result, and the results. Raises at the first fault."""
    arguments = _arguments(program, seed)
    with np.errstate(all="ignore"):
        arrays = _Replay(program, schedule, arguments).run()
    names = [result.name for result in program.signature.results]
    errors = map(compare, names, arrays, run_function(program.original, arguments))
    return dict(zip(names, errors, strict=True)), dict(zip(names, arrays, strict=True))


def _arguments(program: Program, seed: int) -> list[Array]:
    """Weights are scaled, so that a deep network's results stay finite."""
    arguments, generator = (
        random_arguments(program.signature.arguments, seed),
        np.random.default_rng([seed, 1]),
    )
    reads = (access for layer in program.workload.layers for access in layer.reads)
    for value in dict.fromkeys(program.values[a.tensor] for a in reads if a.role == "W"):
        if isinstance(value, BlockArgument) and arguments[value.index].dtype.kind not in "ib":
            drawn = arguments[value.index]
            arguments[value.index] = plausible_weights(generator, drawn.shape, drawn.dtype)
    return arguments


@dataclass
class _Held:
    """A tensor of which only some elements are there. It is indexed as an array is."""

    data: Array
    present: Array
    fault: Callable[[], Error]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def size(self) -> int:
        return self.data.size

    def __getitem__(self, key: Any) -> Any:
        if not self.present[key].all():
            raise self.fault()
        return self.data[key]


class _Replay:
    def __init__(self, program: Program, schedule: Schedule, arguments: list[Array]) -> None:
        self._program, self._schedule, self._problem = program, schedule, schedule.problem
        self._machine, self._blocks = self._problem.machine, self._problem.graph.blocks
        self._numbers = {value: number for number, value in enumerate(program.values)}
        self._contents: dict[tuple[int, int], tuple[Array, Array]] = {}
        """By store and tensor: its elements, and which of them are there."""
        self._room: set[tuple[int, int]] = set()
        self._used: Counter[int] = Counter()
        self._busy: dict[Hashable, int] = {}
        self._now = 0
        self._given: dict[SSAValue, Any] = dict(zip(program.function.args, arguments, strict=True))
        for op in program.function.body.block.ops:
            if op.results and not isinstance(op, ComputeOp | ReshapeOp):
                operands = {value: self._given[value] for value in op.operands}
                self._given.update(zip(op.results, evaluate(op, operands), strict=True))
        for value in self._numbers.keys() & self._given.keys():
            array = self._given[value]
            everywhere = np.ones(array.shape, bool)
            self._contents[self._machine.offchip, self._numbers[value]] = array, everywhere

    def run(self) -> list[Array]:
        for self._now, _, action in sorted(self._events(), key=lambda event: event[:2]):  # noqa: B020
            action()
        returned = self._program.function.get_return_op()
        return [self._result(value) for value in (returned.operands if returned else ())]

    def _events(self) -> Iterator[tuple[int, int, Callable[[], object]]]:
        """Operands must be there at the start, and still at the end, when results appear."""
        for stay in self._schedule.stays:
            yield stay.start, _CLAIM, partial(self._claim, stay)
            yield stay.end, _DROP, partial(self._drop, stay)
        for transfer in self._schedule.transfers:
            yield transfer.start, _START, partial(self._start_transfer, transfer)
            yield transfer.end, _FINISH, partial(self._finish_transfer, transfer)
        for run in self._schedule.runs:
            yield run.start, _START, partial(self._start_run, run)
            yield run.end, _FINISH, partial(self._finish_run, run)

    def _fault(self, message: str) -> Error:
        return Error(f"the schedule fails at cycle {self._now}: {message}")

    # Stores

    def _content(self, store: int, tensor: int) -> tuple[Array, Array]:
        if (store, tensor) not in self._contents:
            type = self._program.values[tensor].type
            shape = shape_of(type)
            self._contents[store, tensor] = np.zeros(shape, dtype_of(type)), np.zeros(shape, bool)
        return self._contents[store, tensor]

    def _claim(self, stay: Stay) -> None:
        store = self._machine.stores[stay.store]
        self._room.add((stay.block, stay.store))
        self._used[stay.store] += self._blocks[stay.block].bits
        if (used := self._used[stay.store]) > store.memory.bits:
            raise self._fault(f"{store.name} has {used} bits, and holds {store.memory.bits}")

    def _drop(self, stay: Stay) -> None:
        block = self._blocks[stay.block]
        self._room.discard((stay.block, stay.store))
        self._used[stay.store] -= block.bits
        self._content(stay.store, block.tensor)[1][_slices(block.box)] = False

    def _require_room(self, block: int, store: int) -> None:
        if store != self._machine.offchip and (block, store) not in self._room:
            label = block_label(self._problem, block)
            raise self._fault(f"{label} has no room in {self._machine.stores[store].name}")

    def _write(self, block: int, store: int, values: Array) -> None:
        self._require_room(block, store)
        tensor, box, _, _ = self._blocks[block]
        data, present = self._content(store, tensor)
        data[_slices(box)], present[_slices(box)] = values, True

    def _held(self, stores: list[int], value: SSAValue, reader: str) -> _Held:
        """`value`, as far as these stores have it."""
        tensor, shape = self._numbers[stored(value)], shape_of(value.type)
        data, present = self._content(stores[0], tensor)
        for more, there in (self._content(store, tensor) for store in stores[1:]):
            data, present = np.where(present, data, more), present | there
        name = self._problem.workload.tensors[tensor].name
        where = " and ".join(self._machine.stores[store].name for store in stores)
        message = f"{reader} reads elements of {name!r} that are not in {where}"
        return _Held(data.reshape(shape), present.reshape(shape), partial(self._fault, message))

    def _occupy(self, resource: Hashable, name: str, until: int) -> None:
        if self._busy.get(resource, 0) > self._now:
            raise self._fault(f"{name} is given two things to do at once")
        self._busy[resource] = until

    # Transfers

    def _carried(self, transfer: Transfer) -> Any:
        tensor, box, _, _ = self._blocks[transfer.block]
        source = self._held([transfer.source], self._program.values[tensor], "a transfer")
        return source[_slices(box)]

    def _start_transfer(self, transfer: Transfer) -> None:
        for channel in self._problem.routes[transfer.source, transfer.target].channels:
            self._occupy(channel, channel.name, transfer.end)
        self._require_room(transfer.block, transfer.target)
        self._carried(transfer)

    def _finish_transfer(self, transfer: Transfer) -> None:
        self._write(transfer.block, transfer.target, self._carried(transfer))

    # Tiles

    def _execute(self, run: Run) -> list[Array]:
        tile, homes = self._problem.graph.tiles[run.tile], self._machine.homes[run.core]
        compute, operands = (
            self._program.computes[tile.layer],
            self._problem.directives[tile.layer].operands,
        )
        reads = self._problem.workload.layers[tile.layer].reads
        values = {
            v: self._given[v][()]
            for v in captured_by(compute)
            if not isinstance(v.type, TensorType)
        }
        for value in (v for v in captured_by(compute) if v not in values):
            roles = (
                access.role for access in reads if access.tensor == self._numbers[stored(value)]
            )
            stores = sorted({homes[operands[role]] for role in roles})
            values[value] = self._held(stores, value, tile_label(self._problem, run.tile))
        return run_compute(compute, values, tile.box)

    def _start_run(self, run: Run) -> None:
        self._occupy(run.core, f"core {run.core}", run.end)
        for block in self._problem.graph.tiles[run.tile].writes:
            self._require_room(block, self._machine.homes[run.core]["O"])
        self._execute(run)

    def _finish_run(self, run: Run) -> None:
        tile = self._problem.graph.tiles[run.tile]
        outputs = self._problem.workload.layers[tile.layer].outputs
        results = dict(zip(outputs, self._execute(run), strict=True))
        for number in tile.writes:
            tensor, box, _, _ = self._blocks[number]
            pairs = zip(box, tile.box, strict=True)
            inside = tuple(slice(a.start - b.start, a.stop - b.start) for a, b in pairs)
            self._write(number, self._machine.homes[run.core]["O"], results[tensor][inside])

    def _result(self, value: SSAValue) -> Array:
        if stored(value) in self._given:
            return np.reshape(self._given[stored(value)], shape_of(value.type))
        return np.asarray(self._held([self._machine.offchip], value, "the host")[...])


def _slices(box: Box) -> tuple[slice, ...]:
    return tuple(slice(span.start, span.stop) for span in box)
