"""Random arguments for a function, and what one call makes of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from irc.arrays import Array
from irc.backends.signature import Parameter, Signature

OPEN_SIZE = 11
"""Stands for every `?`. It fills a vector and a small tile, and leaves a tail of each."""

_INTEGER_RANGES = {
    "bool": (0, 1),
    "int8": (-128, 127),
    "int16": (-128, 127),
    # Wide integers are often sizes, subscripts or divisors, for which few values make sense.
    "int32": (1, 4),
    "int64": (1, 4),
}


def random_arguments(
    parameters: Sequence[Parameter], seed: int, size: int = OPEN_SIZE
) -> list[Array]:
    """Floats are drawn from the standard normal distribution, and every `?` is `size`."""
    generator, arrays = np.random.default_rng(seed), []
    for parameter in parameters:
        shape = [size if extent is None else extent for extent in parameter.shape]
        if bounds := _INTEGER_RANGES.get(parameter.dtype.name):
            values: Array = generator.integers(*bounds, shape, np.int8, endpoint=True)
        else:
            values = generator.standard_normal(shape)
        arrays.append(np.asarray(values).astype(parameter.dtype))
    return arrays


def outputs_of(
    call: Callable[..., Any], signature: Signature, arguments: Sequence[Array]
) -> dict[str, Array]:
    """The results of one call, and the arguments that it writes. `arguments` stay as they are."""
    values = call_values(signature, arguments)
    returned = call(*values)
    results = [returned] if len(signature.results) == 1 else returned or ()
    outputs = {p.name: np.asarray(r) for p, r in zip(signature.results, results, strict=True)}
    written = zip(signature.arguments, values, strict=True)
    return outputs | {parameter.name: value for parameter, value in written if parameter.written}


def call_values(signature: Signature, arguments: Sequence[Array]) -> list[Array]:
    """What to pass to a kernel: copies of the arrays that it writes, and scalars as numbers."""
    return [
        array.copy() if parameter.written else array[()] if parameter.kind == "scalar" else array
        for parameter, array in zip(signature.arguments, arguments, strict=True)
    ]
