"""What DLPack leaves to each framework: its current stream, and making arrays."""

from __future__ import annotations

import sys
from typing import Any, Protocol

import numpy as np

_CUDA_MEMORY, _MANAGED_MEMORY = 2, 13
"""Two of DLPack's kinds of device."""


class Framework(Protocol):
    def stream(self) -> int:
        """The handle of the stream on which it now queues its own work."""

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any: ...

    def exportable(self, array: Any) -> Any:
        """The same memory, in a form that DLPack takes."""

    def dense_copy(self, array: Any) -> Any: ...


class PyTorch:
    def __init__(self, ordinal: int) -> None:
        self._torch, self._device = sys.modules["torch"], f"cuda:{ordinal}"

    def stream(self) -> int:
        return int(self._torch.cuda.current_stream(self._device).cuda_stream)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype.name), device=self._device)

    def exportable(self, array: Any) -> Any:
        return array.detach()

    def dense_copy(self, array: Any) -> Any:
        return array.detach().clone(memory_format=self._torch.contiguous_format)


class CuPy:
    def __init__(self, ordinal: int) -> None:
        self._cupy, self._ordinal = sys.modules["cupy"], ordinal

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream(self._ordinal).ptr)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        with self._cupy.cuda.Device(self._ordinal):
            return self._cupy.empty(shape, dtype)

    def exportable(self, array: Any) -> Any:
        return array

    def dense_copy(self, array: Any) -> Any:
        return array.copy(order="C")


_ARRAY_TYPES: dict[tuple[str, str], type[PyTorch | CuPy]] = {
    ("torch", "Tensor"): PyTorch,
    ("cupy", "ndarray"): CuPy,
}


def ordinal_of(value: object) -> int | None:
    """The GPU that `value` is on, if it is an array on one."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return None
    kind, ordinal = value.__dlpack_device__()
    return int(ordinal) if kind in (_CUDA_MEMORY, _MANAGED_MEMORY) else None


def framework_of(array: object) -> type[PyTorch | CuPy] | None:
    for (module, name), framework in _ARRAY_TYPES.items():
        if module in sys.modules and isinstance(array, getattr(sys.modules[module], name)):
            return framework
    return None
