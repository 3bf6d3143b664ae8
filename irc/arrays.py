"""NumPy arrays and their types, for code that has no need of xDSL."""

from __future__ import annotations

from importlib import import_module
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def dtype_named(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        import_module("ml_dtypes")  # It teaches NumPy the name, but takes up to a second to load.
    return np.dtype(name)


def plausible_weights(
    generator: np.random.Generator, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Array:
    """Random weights that keep activations at their size. A vector may be a variance."""
    if dtype.kind in "ib":
        return np.asarray(generator.integers(-2, 3, shape, np.int8), dtype)
    if sum(size > 1 for size in shape) <= 1:
        return np.asarray(generator.uniform(0.5, 1.5, shape), dtype)
    return np.asarray(generator.standard_normal(shape, np.float32) / prod(shape[1:]) ** 0.5, dtype)
