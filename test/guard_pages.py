"""Runs CPU code with each buffer that it touches against memory which cannot be touched.

The code is called as `irc/backends/cpu/program.py` describes. It runs as it is released, with the
workspace as one buffer. It is also emitted again with every temporary in pages of its own, whether
that was in an arena, on the stack or on the heap.
"""

import ctypes
import faulthandler
import mmap
import multiprocessing
from ctypes import CFUNCTYPE, c_int32, c_int64, c_void_p
from functools import partial
from unittest.mock import patch

import numpy as np

from irc.api.cpu import machine_of
from irc.backends.arena import Arena
from irc.backends.cpu.emitter import emit, heap, module, storage
from irc.backends.cpu.program import DESCRIPTOR_HEADER, ENTRY_SYMBOL
from irc.backends.cpu.runtime.entry import bind, placed
from irc.backends.cpu.runtime.native import link
from irc.limits import MAX_RANK

PAGE = mmap.PAGESIZE
THREADS = 2
JUNK = 0xFF
"""What memory holds before it is written. As a float it is a NaN, which spreads."""

Descriptor = c_int64 * (DESCRIPTOR_HEADER + MAX_RANK)
_libc = ctypes.CDLL(None)


def in_pages(size):
    return size + -size % PAGE


def protect(memory, rights):
    """Sets the rights of every page that these bytes lie in."""
    if memory.size:
        before = memory.ctypes.data % PAGE
        start, size = c_void_p(memory.ctypes.data - before), ctypes.c_size_t(before + memory.size)
        assert _libc.mprotect(start, size, rights) == 0


def guarded_bytes(size, at_end, places=None):
    """Bytes between two guard pages, which touch the one after them or else the one before.

    With `places`, the pages that hold none of those are guards too.
    """
    pages = np.frombuffer(mmap.mmap(-1, in_pages(size) + 2 * PAGE, mmap.MAP_PRIVATE), np.uint8)
    protect(pages, 0)
    memory = pages[PAGE + (in_pages(size) - size) * at_end :][:size]
    for place in [range(size)] if places is None else places:
        protect(part := memory[place.start : place.stop], mmap.PROT_READ | mmap.PROT_WRITE)
        part[:] = JUNK
    return memory


def guarded(array, at_end, is_written):
    memory = guarded_bytes(array.nbytes, at_end)
    copy = memory.view(array.dtype).reshape(array.shape)
    copy[...] = array
    if not is_written:
        protect(memory, mmap.PROT_READ)
    return copy


def spread(requests, _alignment, at_end):
    """Stands in for `pack`. A guard page follows each buffer, and the next has one in front."""
    places, start = {}, 0
    for key, (size, _) in requests.items():
        first = start + (in_pages(size) - size) * at_end
        places[key], start = range(first, first + size), start + in_pages(size) + PAGE
    return Arena(places, start)


class SpreadStorage(storage.Storage):
    def __init__(self, made, function, kernels={}):  # noqa: B006
        super().__init__(function, kernels)
        self.kernels = kernels
        made.append(self)

    def buffers(self, arena, start):
        """The places in the arena of that name, with those of the kernels that are called."""
        for key, at in getattr(self, arena).places.items():
            if key in self.kernels:
                yield from self.kernels[key].buffers(arena, start + at.start)
            else:
                yield range(start + at.start, start + at.stop)


class Code:
    """A program as it is released."""

    def __init__(self, program, target):
        self.program, self.places = program, None
        self.library = link(machine_of(target).object(program.llvm), ENTRY_SYMBOL)
        self.worker_starts = [
            program.shared_bytes + n * program.worker_bytes for n in range(THREADS)
        ]

    def call(self, arguments):
        """Through irc's own runtime. Gives the results, and the arguments afterwards."""
        arrays = [array.copy() for array in arguments]
        function = bind(placed(self.program), self.library[ENTRY_SYMBOL], self.library, THREADS)
        results = function(*(a if a.ndim else a[()] for a in arrays))
        return [results] if len(self.program.signature.results) == 1 else [*(results or ())], arrays

    def call_guarded(self, arguments, at_end):
        program, signature = self.program, self.program.signature
        pairs = [*zip(arguments, signature.arguments, strict=True)]
        arrays = [guarded(array, at_end, parameter.written) for array, parameter in pairs]
        passed = [
            np.ctypeslib.as_array(Descriptor(a.ctypes.data, 0, *a.shape)) if p.is_dynamic else a
            for a, (_, p) in zip(arrays, pairs, strict=True)
        ]
        results = [self._room_for(result, at_end) for result in signature.results]
        passed += [*results, *(guarded(each, at_end, False) for each in program.constants)]
        pointers = guarded(
            np.array([each.ctypes.data for each in passed], np.uint64), at_end, False
        )
        workspace = self._workspace(at_end)
        main = CFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64)(self.library[ENTRY_SYMBOL])
        status = main(pointers.ctypes.data, workspace.ctypes.data, THREADS)
        assert not status, program.failures[status - 1]
        return list(map(self._result, signature.results, results)), arrays

    def _workspace(self, at_end):
        program = self.program
        size = program.shared_bytes + THREADS * program.worker_bytes
        workspace = guarded_bytes(size, at_end, self.places)
        own = (start + at for start in self.worker_starts for at in program.worker_descriptors)
        for at in (*program.shared_descriptors, *own):
            workspace[at : at + 8 * DESCRIPTOR_HEADER] = 0
        return workspace

    def _is_described(self, result):
        return self.program.is_dynamic and result.kind != "scalar"

    def _room_for(self, result, at_end):
        if self._is_described(result):
            return np.ctypeslib.as_array(Descriptor())
        return guarded_bytes(int(np.prod(result.shape)) * result.dtype.itemsize, at_end)

    def _result(self, result, room):
        if not self._is_described(result):
            return room.view(result.dtype).reshape(result.shape)
        shape = room[DESCRIPTOR_HEADER:][: len(result.shape)]
        data = ctypes.string_at(int(room[0]), int(shape.prod()) * result.dtype.itemsize)
        return np.frombuffer(data, result.dtype).reshape(shape)


class SpreadCode(Code):
    """A function with each temporary against a guard page on one side."""

    def __init__(self, function, target, at_end):
        self.blocks, storages = {}, []
        self.reserve = CFUNCTYPE(c_void_p, c_void_p, c_int64)(partial(self._reserve, at_end))
        address = ctypes.cast(self.reserve, c_void_p).value
        reserve = f"""define internal ptr @irc.reserve(ptr %descriptor, i64 %bytes) {{
          %block = call ptr inttoptr (i64 {address} to ptr)(ptr %descriptor, i64 %bytes)
          ret ptr %block
        }}"""
        with (
            patch.object(module, "Storage", partial(SpreadStorage, storages)),
            patch.object(storage, "pack", partial(spread, at_end=at_end)),
            patch.object(storage, "_on_stack", lambda _: set()),
            patch.object(heap, "_RESERVE", reserve),
        ):
            super().__init__(emit(function, target), target)
        entry = storages[-1]
        self.places = [*entry.buffers("shared", 0)]
        for start in self.worker_starts:
            self.places += entry.buffers("per_worker", start)

    def _reserve(self, at_end, descriptor, size):
        block = self.blocks[descriptor] = guarded_bytes(size, at_end)
        (c_int64 * DESCRIPTOR_HEADER).from_address(descriptor)[:] = block.ctypes.data, size
        return block.ctypes.data


def assert_in_bounds(function, target, arguments):
    """A lowered function gives the same against either page. A child calls it, as it may crash."""
    released = Code(emit(function, target), target)
    runs = [(released, False), (released, True)]
    runs += [(SpreadCode(function, target, at_end), at_end) for at_end in (False, True)]

    def compare():
        faulthandler.disable()
        found = [code.call_guarded(arguments, at_end) for code, at_end in runs]
        np.testing.assert_equal(found, [released.call(arguments)] * len(runs))

    child = multiprocessing.get_context("fork").Process(target=compare)
    child.start()
    child.join()
    assert child.exitcode == 0, f"the calls ended with status {child.exitcode}"
