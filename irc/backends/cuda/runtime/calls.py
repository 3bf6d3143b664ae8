"""The function that users call, on arrays in host memory or in the device's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any
from weakref import finalize

import numpy as np

from irc.arrays import Array
from irc.backends.arguments import as_array, check_count, checked, mismatch, packed
from irc.backends.cuda.placement import STATUS, WEIGHTS, WORKSPACE
from irc.backends.cuda.program import Program
from irc.backends.cuda.runtime.device import DEFAULT_STREAM, Block, Device, View
from irc.backends.cuda.runtime.frameworks import Framework, framework_of, ordinal_of
from irc.backends.cuda.runtime.host import Host, Meaning
from irc.backends.signature import Parameter
from irc.errors import Error
from irc.index import strides_of
from irc.targets.gpu import WIDEST_ACCESS


def load(program: Program, device: Device, meaning: Meaning) -> Callable[..., Any]:
    """Builds the kernels, and puts the weights on the device."""
    loaded = _Loaded(program, device, meaning)
    with_copies = checked(program.signature, loaded.with_copies)

    def call(*values: Any, **keywords: Any) -> Any:
        check_count(program.signature, len(values), list(keywords))
        on_device = any(ordinal_of(value) is not None for value in values)
        with device.current():
            return loaded.in_place(values) if on_device else with_copies(*values)

    call.on_device = loaded.on_device  # type: ignore[attr-defined]
    return call


class _Loaded:
    """Each call has a workspace of its own, so calls on several streams may overlap."""

    def __init__(self, program: Program, device: Device, meaning: Meaning) -> None:
        self._program, self._device = program, device
        self._arguments, self._results = program.signature.arguments, program.signature.results
        with device.current():
            self._host = Host(program, device, meaning)
            self._weights = device.allocate(program.placement.weight_bytes, DEFAULT_STREAM)
            device.upload(self._weights.address, program.placement.weights(), DEFAULT_STREAM)
        # A call does not wait, so its kernels may still need the code and the weights.
        finalize(self, device.release, self._host, self._weights).atexit = False

    def with_copies(self, arguments: list[Array]) -> list[Array]:
        device, stream = self._device, DEFAULT_STREAM
        blocks, pairs = self._uploaded(arguments), zip(self._arguments, arguments, strict=True)
        results = self._run(arguments, blocks, lambda size: device.allocate(size, stream), stream)
        device.wait(stream)
        for number, parameter in enumerate(self._results):
            if parameter.kind != "scalar":
                results[number] = np.empty(parameter.static_shape, parameter.dtype)
                device.download(results[number], blocks[parameter.name].address, stream)
        for parameter, array in pairs:
            if parameter.written:
                device.download(array, blocks[parameter.name].address, stream)
        return results

    def on_device(self, values: Sequence[Any]) -> Callable[[int], None]:
        """Copies the arguments once. What it gives runs a number of calls, and waits for them."""
        device, stream = self._device, DEFAULT_STREAM
        arguments = [as_array(*pair) for pair in zip(self._arguments, values, strict=True)]
        with device.current():
            blocks = self._uploaded(arguments)

        def repeat(count: int) -> None:
            with device.current():
                for _ in range(count):
                    self._run(arguments, blocks, lambda size: device.allocate(size, stream), stream)
                device.wait(stream)

        return repeat

    def _uploaded(self, arguments: Sequence[Array]) -> dict[str, Block]:
        """Memory for every array among the arguments and the results."""
        device, stream = self._device, DEFAULT_STREAM
        arrays = [p for p in (*self._arguments, *self._results) if p.kind != "scalar"]
        blocks = {p.name: device.allocate(_bytes_of(p), stream) for p in arrays}
        for parameter, array in zip(self._arguments, arguments, strict=True):
            if parameter.kind != "scalar":
                device.upload(blocks[parameter.name].address, array, stream)
        return blocks

    def in_place(self, values: Sequence[Any]) -> Any:
        """Queues the work on the framework's current stream, as one of its own ops would."""
        framework, blocks = self._framework(values), dict[str, Block]()

        def allocate(size: int) -> Block:
            return self._device.view(framework.empty((size,), np.dtype(np.uint8))).block

        scalars = []
        for parameter, value in zip(self._arguments, values, strict=True):
            scalars.append(as_array(parameter, value) if parameter.kind == "scalar" else None)
            if parameter.kind != "scalar":
                blocks[parameter.name] = self._borrowed(parameter, value, framework)
        _check_apart(self._arguments, blocks)
        arrays = {
            each.name: framework.empty(each.static_shape, each.dtype)
            for each in self._results
            if each.kind != "scalar"
        }
        blocks |= {name: self._device.view(array).block for name, array in arrays.items()}
        numbers = self._run(scalars, blocks, allocate, framework.stream())
        pairs = zip(self._results, numbers, strict=True)
        return packed([arrays[p.name] if n is None else np.asarray(n)[()] for p, n in pairs])

    def _run(
        self,
        arguments: Sequence[Any],
        blocks: Mapping[str, Block],
        allocate: Callable[[int], Block],
        stream: int,
    ) -> list[Any]:
        sizes = {
            WORKSPACE: self._program.placement.workspace_bytes,
            STATUS: 4 * self._host.has_status,
        }
        own = {name: allocate(size) for name, size in sizes.items() if size}
        every = {**blocks, **own, WEIGHTS: self._weights}
        addresses = dict.fromkeys(sizes, 0) | {name: each.address for name, each in every.items()}
        kinds = enumerate(parameter.kind for parameter in self._arguments)
        scalars = {number: arguments[number][()] for number, kind in kinds if kind == "scalar"}
        return self._host.run(scalars, addresses, stream)

    def _framework(self, values: Sequence[Any]) -> Framework:
        """That of the arrays, which must all have the same and be on the kernel's GPU."""
        pairs = list(zip(self._arguments, values, strict=True))
        first, sample = next(pair for pair in pairs if ordinal_of(pair[1]) is not None)
        for parameter, value in pairs:
            if parameter.kind == "scalar" and ordinal_of(value) is not None:
                raise mismatch(parameter, "an array on a GPU")
        if (kind := framework_of(sample)) is None:
            given = type(sample).__name__
            raise Error(f"{first.name}: an array on a GPU must be PyTorch's or CuPy's, got {given}")
        for parameter, value in (pair for pair in pairs if pair[0].kind != "scalar"):
            if (ordinal := ordinal_of(value)) is None or framework_of(value) is not kind:
                like = f"a {kind.__name__} array on the GPU, as {first.name} is"
                raise Error(f"{parameter.name}: expected {like}; copy it there first")
            if ordinal != self._device.ordinal:
                place = f"the kernel was compiled for GPU {self._device.ordinal}"
                raise Error(f"{parameter.name}: this array is on GPU {ordinal}, but {place}")
        return kind(self._device.ordinal)

    def _borrowed(self, parameter: Parameter, array: Any, framework: Framework) -> Block:
        try:
            view = self._device.view(framework.exportable(array))
            dtype = "another type" if view.dtype is None else view.dtype.name
        except (BufferError, TypeError, NotImplementedError) as error:
            raise Error(
                f"{parameter.name}: cannot read this array through DLPack: {error}"
            ) from None
        if (dtype, view.shape) != (parameter.dtype.name, parameter.shape):
            raise mismatch(parameter, f"an array of {dtype} with shape {view.shape}")
        problem = f"{parameter.name}: the function writes to this array, but"
        if parameter.written and view.is_read_only:
            raise Error(f"{problem} it is read-only")
        if _is_usable(view):
            return view.block
        if parameter.written:
            raise Error(
                f"{problem} it is not dense, row-major and aligned to {WIDEST_ACCESS} bytes"
            )
        return self._device.view(framework.dense_copy(array)).block


def _bytes_of(parameter: Parameter) -> int:
    return prod(parameter.static_shape) * parameter.dtype.itemsize


def _is_usable(view: View) -> bool:
    dense = strides_of(view.shape)
    steps = zip(view.shape, view.strides or dense, dense, strict=True)
    is_dense = 0 in view.shape or all(size == 1 or given == wanted for size, given, wanted in steps)
    return is_dense and view.block.address % WIDEST_ACCESS == 0


def _check_apart(parameters: Sequence[Parameter], blocks: Mapping[str, Block]) -> None:
    arrays = [each for each in parameters if each.name in blocks]
    for written in (each for each in arrays if each.written):
        for other in (each for each in arrays if each is not written):
            starts = [blocks[each.name].address for each in (written, other)]
            if max(starts) < min(starts[0] + _bytes_of(written), starts[1] + _bytes_of(other)):
                problem = f"{written.name}: the function writes to this array, but"
                raise Error(f"{problem} it overlaps {other.name}; pass a copy of one of them")
