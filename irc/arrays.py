"""NumPy arrays and their types, for code that has no need of xDSL."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def dtype_named(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        import_module("ml_dtypes")  # It teaches NumPy the name, but takes up to a second to load.
    return np.dtype(name)
