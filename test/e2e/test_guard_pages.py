"""CPU code touches nothing outside its arguments. `make fuzz ARGS=--guards` tries more seeds."""

import ctypes
import faulthandler
from types import SimpleNamespace

import numpy as np
import pytest
from fuzz import check_guarded
from guard_pages import assert_in_bounds


@pytest.mark.parametrize("seed", range(100, 112))
def test_random_code_stays_inside_its_arguments(seed):
    check_guarded(seed)


@pytest.mark.parametrize(("offset", "is_written"), [(-1, True), (12, True), (0, False)])
def test_a_stray_write_is_caught(offset, is_written):
    def stray(array):
        faulthandler.disable()
        if array.base is not None:  # Only the guarded copies, so that no heap is harmed.
            ctypes.memset(array.ctypes.data + offset, 0, 1)

    with pytest.raises(AssertionError, match="status -11"):
        assert_in_bounds(stray, [SimpleNamespace(written=is_written)], [np.zeros(3, np.float32)])
