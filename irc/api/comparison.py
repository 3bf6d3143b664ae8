"""Whether a result is close enough to the reference's."""

from __future__ import annotations

import numpy as np

from irc.arrays import Array
from irc.errors import Error
from irc.wording import counted

TOLERANCES = {"bfloat16": 4e-2, "float16": 5e-3, "float32": 2e-5, "float64": 1e-12}
"""The norm of the difference that each type may have, as a share of the reference's norm."""


def compare(name: str, actual: Array, expected: Array) -> float:
    """Gives the relative error, or raises. Integers, NaNs and infinities must match exactly."""
    if actual.shape != expected.shape:
        raise Error(f"{name} has shape {actual.shape}, where the reference has {expected.shape}")
    tolerance = TOLERANCES.get(actual.dtype.name)
    if tolerance is None:
        _require_none(name, actual != expected, actual, expected)
        return 0.0
    with np.errstate(all="ignore"):
        ours, theirs = actual.astype(np.float64), expected.astype(np.float64)
        finite = np.isfinite(ours) & np.isfinite(theirs)
        same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        _require_none(name, ~finite & ~same, actual, expected)
        if same.all():
            return 0.0
        ours, theirs = np.where(finite, ours, 0), np.where(finite, theirs, 0)
        scale = max(np.abs(ours).max(), np.abs(theirs).max())  # Squares must stay in range.
        difference = np.abs(ours / scale - theirs / scale)
        error = float(np.linalg.norm(difference) / np.linalg.norm(theirs / scale))
    if not error <= tolerance:
        worst = _element(name, int(difference.argmax()), actual, expected)
        raise Error(
            f"{name} differs from the reference by {error:.2g} of its norm, "
            f"where {tolerance:g} is allowed; at worst, {worst}"
        )
    return error


def _require_none(name: str, wrong: Array, actual: Array, expected: Array) -> None:
    if wrong.any():
        first = _element(name, int(wrong.argmax()), actual, expected)
        count = f"{np.count_nonzero(wrong)} of {counted(wrong.size, 'element')}"
        raise Error(f"{name} differs from the reference in {count}; first, {first}")


def _element(name: str, offset: int, actual: Array, expected: Array) -> str:
    index = np.unravel_index(offset, actual.shape)
    subscript = f"[{', '.join(map(str, index))}]" if index else ""
    return f"{name}{subscript} is {actual[index]!s}, not {expected[index]!s}"
