"""Every call into CUDA, through cuda-core and NVRTC. A stream is known by its handle."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from irc.arrays import Array
from irc.backends.cuda.program import Kernel
from irc.errors import Error
from irc.extras import missing_extra

DEFAULT_STREAM = 0
_NO_ORDERING = -1

Launcher = Callable[[int, Sequence[np.generic]], None]
"""Queues a kernel on a stream, with these arguments."""


class Block(NamedTuple):
    """Device memory, which lasts as long as `owner`."""

    address: int
    owner: object


class View(NamedTuple):
    """What DLPack says of a device array."""

    block: Block
    dtype: np.dtype[Any] | None
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    """In elements. None is row-major."""
    is_read_only: bool


def open_device() -> Device:
    """The thread's current GPU, or else the first."""
    core = _library("cuda.core")
    try:
        return Device(core.Device())
    except (core.CUDAError, RuntimeError, OSError, ValueError) as error:
        reason = " ".join(str(error).split())
        advice = "target 'cuda-sim' runs the same code on the CPU"
        raise Error(f"target 'cuda' found no GPU with a driver; {advice} ({reason})") from None


def cubin_of(text: str, architecture: int, log: Any = None) -> Any:
    """Builds the kernels of a .cu text with NVRTC, which needs no driver.

    `log` is a text file for the registers and spills of each kernel.
    """
    core, headers = _library("cuda.core"), None
    if "#include <cuda_fp16.h>" in text or "#include <cuda_bf16.h>" in text:
        headers = _library("cuda.pathfinder").find_nvidia_header_directory("cudart")
    options = core.ProgramOptions(
        name="kernels.cu",
        arch=f"sm_{architecture}",
        std="c++17",
        include_path=headers,
        ptxas_options=None if log is None else "-v",
    )
    try:
        return core.Program(text, "c++", options).compile("cubin", logs=log)
    except (core.CUDAError, RuntimeError) as error:
        raise Error(f"NVRTC cannot build the kernels: {error}") from error


class Device:
    """Its methods are called inside `current`, which turns a failed call into an `Error`."""

    def __init__(self, device: Any) -> None:
        self._core, self._driver = _library("cuda.core"), _library("cuda.bindings.driver")
        self._device, self._views = device, _library("cuda.core.utils").StridedMemoryView
        self.ordinal: int = device.device_id
        self.name: str = device.name
        self.architecture = int(device.arch)

    @contextmanager
    def current(self) -> Iterator[None]:
        try:
            self._device.set_current()
            yield
        except self._core.CUDAError as error:
            raise Error(f"a CUDA call failed on {self.name}: {error}") from error

    def load(self, text: str, kernels: Sequence[Kernel]) -> list[Launcher]:
        code = cubin_of(text, self.architecture)

        def launcher(kernel: Kernel) -> Launcher:
            function = code.get_kernel(kernel.symbol)
            config = self._core.LaunchConfig(grid=kernel.grid, block=kernel.block)
            return lambda stream, arguments: self._core.launch(
                self._stream(stream), config, function, *arguments
            )

        return [launcher(kernel) for kernel in kernels]

    def allocate(self, size: int, stream: int) -> Block:
        """It is freed in the order of the same stream."""
        buffer = self._device.allocate(max(size, 1), stream=self._stream(stream))
        return Block(int(buffer.handle), buffer)

    def view(self, array: object) -> View:
        """The array is used on its own framework's stream, so nothing has to wait."""
        view = self._views.from_dlpack(array, _NO_ORDERING)
        return View(Block(view.ptr, view), view.dtype, view.shape, view.strides, view.readonly)

    def clear(self, address: int, size: int, stream: int) -> None:
        self._check(self._driver.cuMemsetD8Async(address, 0, size, stream))

    def upload(self, address: int, array: Array, stream: int) -> None:
        """The array is dense. It may be pinned, and so this waits until it has been read."""
        if array.nbytes:
            copy = self._driver.cuMemcpyHtoDAsync
            self._check(copy(address, array.ctypes.data, array.nbytes, stream))
            self.wait(stream)

    def download(self, array: Array, address: int, stream: int) -> None:
        """Fills a dense array, once the stream has done all before."""
        if array.nbytes:
            copy = self._driver.cuMemcpyDtoHAsync
            self._check(copy(array.ctypes.data, address, array.nbytes, stream))
            self.wait(stream)

    def wait(self, stream: int) -> None:
        self._check(self._driver.cuStreamSynchronize(stream))

    def release(self, *owners: object) -> None:
        """Holds on to `owners` until no stream can have work that needs them."""
        with suppress(Error), self.current():
            self._device.sync()

    def _stream(self, handle: int) -> Any:
        is_default = handle == DEFAULT_STREAM
        return (
            self._core.LEGACY_DEFAULT_STREAM
            if is_default
            else self._core.Stream.from_handle(handle)
        )

    def _check(self, outcome: tuple[Any]) -> None:
        if (status := outcome[0]) != self._driver.CUresult.CUDA_SUCCESS:
            raise self._core.CUDAError(status.name)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        need = "target 'cuda' needs cuda-core and NVRTC, which target 'cuda-sim' does not"
        raise missing_extra("cuda", need) from None
