"""Calls a program that has run-time sizes, through the descriptors that `Program` describes.

Blocks belong to Python objects and not to the running code, so a failure leaks none. They go back
to the kernel after use, which saves a later call their page faults.
"""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Callable, Sequence
from ctypes import c_int32, c_int64, c_void_p
from typing import Any, TypeVar

import numpy as np

from irc.arrays import Array
from irc.backends.cpu.program import ALIGNMENT, DESCRIPTOR_HEADER, Program
from irc.backends.cpu.runtime.memory import KEPT_BLOCKS, address_of, new_block
from irc.backends.signature import Parameter
from irc.errors import Error
from irc.limits import MAX_RANK

_T = TypeVar("_T")
_Descriptor = c_int64 * (DESCRIPTOR_HEADER + MAX_RANK)
_free = ctypes.CFUNCTYPE(None, c_void_p)(("free", ctypes.CDLL(None)))


class _Owner:
    """Frees the blocks of some descriptors when it dies."""

    def __init__(self, descriptors: Sequence[Any]) -> None:
        self.descriptors = descriptors

    def __del__(self, free: Callable[[int], None] = _free) -> None:
        for descriptor in self.descriptors:
            free(descriptor[0])


class _Workspace(_Owner):
    def __init__(self, program: Program, threads: int) -> None:
        self.descriptors = ()
        block = new_block(program.shared_bytes + threads * program.worker_bytes)
        start = -address_of(block) % ALIGNMENT
        arenas = (program.shared_bytes + n * program.worker_bytes for n in range(threads))
        offsets = [*program.shared_descriptors]
        offsets += (arena + at for arena in arenas for at in program.worker_descriptors)
        headers = [
            (c_int64 * DESCRIPTOR_HEADER).from_buffer(block.data, start + at) for at in offsets
        ]
        for header in headers:
            header[:] = [0] * DESCRIPTOR_HEADER
        self.block, self.address, self.descriptors = block, address_of(block) + start, headers


class _Loan:
    """A result's bytes as NumPy sees them. The block goes back once no array refers to it."""

    def __init__(self, owner: _Owner, home: deque[_Owner]) -> None:
        self.owner, self.home = owner, home
        address, capacity = owner.descriptors[0][:DESCRIPTOR_HEADER]
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": (capacity,),
            "typestr": "|u1",
        }

    def __del__(self) -> None:
        self.home.append(self.owner)


class DynamicCall:
    """Takes the arrays that `checked` gives, and returns one for each result."""

    def __init__(self, program: Program, main: int, owner: object, threads: int) -> None:
        self._program, self._threads, self._owner = program, threads, owner
        self._main = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64)(main)
        self._constants = [address_of(constant) for constant in program.constants]
        self._workspaces = deque[_Workspace](maxlen=KEPT_BLOCKS)
        self._blocks = [deque[_Owner](maxlen=KEPT_BLOCKS) for _ in program.signature.results]

    def __call__(self, arrays: list[Array]) -> list[Array]:
        program, signature = self._program, self._program.signature
        arguments = [_passed(*pair) for pair in zip(signature.arguments, arrays, strict=True)]
        owners = [_take(spare, lambda: _Owner([_Descriptor()])) for spare in self._blocks]
        workspace = _take(self._workspaces, lambda: _Workspace(program, self._threads))
        addresses = [
            *(given if isinstance(given, int) else ctypes.addressof(given) for given in arguments),
            *(_result_address(*pair) for pair in zip(signature.results, owners, strict=True)),
            *self._constants,
        ]
        pointers = (c_void_p * len(addresses))(*addresses)
        status = self._main(pointers, workspace.address, self._threads)
        self._workspaces.append(workspace)
        if status:
            raise Error(program.failures[status - 1].message, program.failures[status - 1].position)
        return list(map(_result, signature.results, owners, self._blocks))


def _take(spare: deque[_T], make: Callable[[], _T]) -> _T:
    try:
        return spare.pop()
    except IndexError:
        return make()


def _passed(parameter: Parameter, array: Array) -> Any:
    """The array's address, or its descriptor."""
    address = address_of(array)
    return _Descriptor(address, 0, *array.shape) if parameter.is_dynamic else address


def _result_address(parameter: Parameter, owner: _Owner) -> int:
    """A scalar has no block, and takes the room of the first size."""
    address = ctypes.addressof(owner.descriptors[0])
    return address + 8 * DESCRIPTOR_HEADER if parameter.kind == "scalar" else address


def _result(parameter: Parameter, owner: _Owner, home: deque[_Owner]) -> Array:
    (descriptor,) = owner.descriptors
    if parameter.kind == "scalar":
        return np.ndarray((), parameter.dtype, descriptor, 8 * DESCRIPTOR_HEADER).copy()
    shape = descriptor[DESCRIPTOR_HEADER : DESCRIPTOR_HEADER + len(parameter.shape)]
    return np.ndarray(shape, parameter.dtype, np.asarray(_Loan(owner, home)))
