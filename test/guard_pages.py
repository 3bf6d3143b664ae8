"""Calls on arguments that lie against memory which cannot be touched."""

import ctypes
import mmap
import multiprocessing

import numpy as np

PAGE = mmap.PAGESIZE


def guarded(array, at_end, is_written=True):
    """A copy between two guard pages. It touches the one after it, or else the one before."""
    size = -(-array.nbytes // PAGE) * PAGE
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * PAGE), np.uint8)
    start = PAGE + (size - array.nbytes) * at_end
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    _protect(memory[:PAGE], 0)
    _protect(memory[-PAGE:], 0)
    if size and not is_written:
        _protect(memory[PAGE:-PAGE], mmap.PROT_READ)
    return copy


def _protect(pages, rights):
    address, size = ctypes.c_void_p(pages.ctypes.data), ctypes.c_size_t(pages.size)
    assert ctypes.CDLL(None).mprotect(address, size, rights) == 0


def assert_in_bounds(call, parameters, arguments):
    """The outputs are the same against either page. A child makes the calls, as one may crash."""

    def outputs(arrays):
        return call(*(a if a.ndim else a[()] for a in arrays)), arrays

    def compare():
        expected = outputs([array.copy() for array in arguments])
        for at_end in (True, False):
            pairs = zip(arguments, parameters, strict=True)
            np.testing.assert_equal(
                outputs([guarded(array, at_end, p.written) for array, p in pairs]), expected
            )

    child = multiprocessing.get_context("fork").Process(target=compare)
    child.start()
    child.join()
    assert child.exitcode == 0, f"the calls ended with status {child.exitcode}"
