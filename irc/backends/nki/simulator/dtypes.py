"""NKI's element types, and the casts between them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from irc.arrays import Array, dtype_named
from irc.errors import Error


@dataclass(frozen=True, eq=False)
class DType:
    name: str
    itemsize: int
    is_float: bool = False

    def __repr__(self) -> str:
        return self.name

    @property
    def numpy(self) -> np.dtype[Any]:
        return dtype_named(self.name)

    def cast(self, values: Array) -> Array:
        """A change of type goes through f32. To an integer it rounds to even and saturates."""
        if values.dtype == self.numpy:
            return values
        values = values.astype(np.float32, copy=False)
        if not self.is_float and self is not BOOL:
            limits = np.iinfo(self.numpy)
            values = np.nan_to_num(np.rint(values), nan=0).astype(np.float64)
            values = values.clip(limits.min, limits.max)
        return values.astype(self.numpy, copy=False)


FLOAT32 = DType("float32", 4, is_float=True)
FLOAT16 = DType("float16", 2, is_float=True)
BFLOAT16 = DType("bfloat16", 2, is_float=True)
BOOL = DType("bool", 1)
_INTEGERS = [DType(f"{sign}int{8 * size}", size) for sign in ("", "u") for size in (1, 2, 4)]
DTYPES = {dtype.name: dtype for dtype in (FLOAT32, FLOAT16, BFLOAT16, BOOL, *_INTEGERS)}


def dtype_of(numpy: np.dtype[Any]) -> DType:
    if numpy.name not in DTYPES:
        reason = "Trainium has no 64-bit types" if numpy.itemsize == 8 else "nki-sim lacks it"
        raise Error(f"cannot use {numpy.name}: {reason}")
    return DTYPES[numpy.name]
