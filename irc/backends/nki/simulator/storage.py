"""The memory behind a tensor: its contents, and which of them are defined."""

from __future__ import annotations

from enum import Enum
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from irc.arrays import Array
from irc.backends.nki.simulator.dtypes import DType
from irc.backends.nki.simulator.layouts import Shape

if TYPE_CHECKING:
    from irc.backends.nki.simulator.stream import Accesses
    from irc.backends.nki.simulator.tensors import Tensor


class Memory(Enum):
    sbuf = "SBUF"
    psum = "PSUM"
    hbm = "HBM"
    shared_hbm = "shared HBM"
    private_hbm = "private HBM"


SBUF, PSUM = Memory.sbuf, Memory.psum


class Elements:
    """A set of a storage's elements. It needs a mask only while it has some and not all."""

    __slots__ = ("_mask", "_missing", "_size", "full")

    def __init__(self, size: int) -> None:
        self.full = False
        self._size = self._missing = size
        self._mask: Array | None = None

    def add(self, view: Tensor) -> None:
        if self.full:
            return
        if view.size < self._size:
            if self._mask is None:
                self._mask = np.zeros(self._size, bool)
            part = _masked(self._mask, view)
            self._missing -= view.size - int(np.count_nonzero(part))
            part.fill(True)
            if self._missing:
                return
        self.full, self._mask, self._missing = True, None, 0

    def remove(self, view: Tensor) -> None:
        if view.size == self._size:
            self.full, self._mask, self._missing = False, None, self._size
        elif self.meets(view):
            if self._mask is None:
                self.full, self._mask = False, np.ones(self._size, bool)
            part = _masked(self._mask, view)
            self._missing += int(np.count_nonzero(part))
            part.fill(False)

    def holds(self, view: Tensor) -> bool:
        return self.full if self._mask is None else bool(_masked(self._mask, view).all())

    def meets(self, view: Tensor) -> bool:
        return self.full if self._mask is None else bool(_masked(self._mask, view).any())

    def first_missing(self, view: Tensor) -> list[int]:
        """The subscripts in `view` of an element that is not in the set."""
        position = 0 if self._mask is None else _masked(self._mask, view).argmin()
        return [int(index) for index in np.unravel_index(position, view.shape)]


def _masked(mask: Array, view: Tensor) -> Array:
    return np.ndarray(view.shape, mask.dtype, mask, view.offset, view.strides)


class Storage:
    __slots__ = (
        "_bytes",
        "accesses",
        "defined",
        "dtype",
        "is_argument",
        "memory",
        "on_chip",
        "row",
        "size",
        "summed",
    )

    def __init__(self, shape: Shape, dtype: DType, memory: Memory, accesses: Accesses) -> None:
        self.dtype, self.memory, self.accesses = dtype, memory, accesses
        self.on_chip = memory is SBUF or memory is PSUM
        self.is_argument = False
        self.size = prod(shape)
        self.row = self.size // shape[0]
        """The elements in one partition."""
        self.defined = Elements(self.size)
        self.summed = Elements(self.size)
        """What a matmul wrote last, so that another may add to it."""
        self._bytes: Array | None = None

    def borrow(self, array: Array) -> None:
        self._bytes = np.ascontiguousarray(array, self.dtype.numpy).reshape(-1).view(np.uint8)

    def array(self, view: Tensor) -> Array:
        """The contents of a view, in place. A run without arithmetic never asks for them."""
        width = self.dtype.itemsize
        if self._bytes is None:
            self._bytes = np.zeros(self.size * width, np.uint8)
        strides = [stride * width for stride in view.strides]
        return np.ndarray(view.shape, self.dtype.numpy, self._bytes, view.offset * width, strides)
