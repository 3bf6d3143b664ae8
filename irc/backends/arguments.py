"""Turns what a user passes to a kernel into the arrays that a back end can rely on."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from irc.arrays import Array
from irc.backends.signature import Parameter, Signature
from irc.errors import Error
from irc.limits import MAX_BUFFER_BYTES
from irc.wording import counted

_OVERLAP_EFFORT: Any = 1 << 20
"""Candidates that NumPy may try when it looks for an element that two arrays share."""


def checked(
    signature: Signature, run: Callable[[list[Array]], Sequence[Array]]
) -> Callable[..., Any]:
    """Wraps `run` as the function that users call.

    `run` gets one plain `ndarray` for each parameter (of rank 0 for a scalar), with exactly its
    dtype and its static sizes, C-contiguous and aligned. One that is `written` is writable and
    overlaps no other, and `run` changes it in place. The others may be the user's own memory, and
    `run` must leave them alone. It returns one array for each result.

    The wrapper returns None, the only result, or a tuple. A scalar result is a NumPy scalar, and
    a result that `run` left as a view of an argument is copied.
    """
    parameters = signature.arguments

    def call(*values: Any, **keywords: Any) -> Any:
        check_count(signature, len(values), list(keywords))
        try:
            given = [as_array(*pair) for pair in zip(parameters, values, strict=True)]
            _check_written(parameters, given)
            arrays = [_dense(*pair) for pair in zip(parameters, given, strict=True)]
            outputs = zip(signature.results, _explaining(run, parameters, arrays), strict=True)
            results = [_as_result(parameter, output, arrays) for parameter, output in outputs]
        except MemoryError:
            raise Error(f"not enough memory to call '{signature.name}'") from None
        for parameter, original, array in zip(parameters, given, arrays, strict=True):
            if parameter.written and array is not original:
                original[...] = array
        return packed(results)

    return call


def packed(results: Sequence[Any]) -> Any:
    """What a call returns: None, the only result, or a tuple."""
    return tuple(results) if len(results) > 1 else results[0] if results else None


def shapes_of(
    signature: Signature, values: Sequence[Any], keywords: list[str]
) -> tuple[tuple[int, ...], ...]:
    """The shape of each argument of a call, with all else about it checked."""
    check_count(signature, len(values), keywords)
    pairs = zip(signature.arguments, values, strict=True)
    return tuple(as_array(parameter, value, any_shape=True).shape for parameter, value in pairs)


def _explaining(
    run: Callable[[list[Array]], Sequence[Array]],
    parameters: Sequence[Parameter],
    arrays: list[Array],
) -> Sequence[Array]:
    """Compiled messages are fixed text, so the sizes of the arguments they name are added here."""
    try:
        return run(list(arrays))
    except Error as error:
        first, *rest = error.diagnostics
        named = set(re.findall(r"(?<![\w%])arg\d+\b", first.message))
        facts = [
            f"{parameter.name} is {array}"
            if parameter.kind == "scalar"
            else f"{parameter.name} has shape {array.shape}"
            for parameter, array in zip(parameters, arrays, strict=True)
            if parameter.name in named
        ]
        if not facts:
            raise
        raise Error(f"{first.message}; {', '.join(facts)}", first.position, rest) from None


def check_count(signature: Signature, count: int, keywords: list[str]) -> None:
    name, parameters = signature.name, signature.arguments
    if keywords:
        raise Error(f"'{name}' takes its arguments by position, got the keyword '{keywords[0]}'")
    if count == len(parameters):
        return
    message = f"'{name}' takes {counted(len(parameters), 'argument')}"
    if count > len(parameters):
        raise Error(f"{message}, got {count}: there is no arg{len(parameters)}")
    missing = parameters[count]
    raise Error(f"{message}, got {count}: {missing.title()}, {_describe(missing)}, is missing")


def _describe(value: Parameter | Array) -> str:
    if isinstance(value, Parameter) and value.kind == "scalar":
        return f"a scalar of type {value.dtype.name}"
    return f"an array of {value.dtype.name} with shape {str(value.shape).replace('None', '?')}"


def mismatch(parameter: Parameter, actual: str) -> Error:
    return Error(f"{parameter.title()}: expected {_describe(parameter)}, got {actual}")


def as_array(parameter: Parameter, value: Any, any_shape: bool = False) -> Array:
    """`value` with the right shape and element type, in the user's memory if it has any."""
    masked = sys.modules.get("numpy.ma")  # NumPy loads it on demand, and slowly.
    if masked and isinstance(value, masked.MaskedArray):
        raise mismatch(parameter, "a masked array, whose mask would be ignored")
    if isinstance(value, np.ndarray):
        array = np.asarray(value)
    elif isinstance(value, int | float | np.generic):
        array = _from_number(parameter, value)
    elif hasattr(value, "__dlpack__"):
        array = _from_dlpack(parameter, value)
    else:
        raise mismatch(parameter, f"an object of type {type(value).__name__}")
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if dtype != parameter.dtype or not (any_shape or _fits(array.shape, parameter.shape)):
        raise mismatch(parameter, _describe(array))
    if (
        parameter.is_dynamic
        and math.prod(filter(None, array.shape)) * dtype.itemsize > MAX_BUFFER_BYTES
    ):
        limit = f"over the limit of {MAX_BUFFER_BYTES} bytes"
        raise Error(f"{parameter.name}: {_describe(array)} is {limit}")
    return array


def _fits(shape: tuple[int, ...], declared: tuple[int | None, ...]) -> bool:
    if None not in declared or len(shape) != len(declared):
        return shape == declared
    return all(wanted in (None, size) for size, wanted in zip(shape, declared, strict=True))


def _from_dlpack(parameter: Parameter, value: Any) -> Array:
    try:
        return np.from_dlpack(value)
    except Exception as error:  # Each producer has its own way to refuse.
        reason = f"cannot read this {type(value).__name__} as a CPU array through DLPack"
        raise Error(f"{parameter.name}: {reason}: {error}") from error


def _kind(dtype: np.dtype[Any]) -> str:
    return "f" if dtype.name == "bfloat16" else dtype.kind


def _from_number(parameter: Parameter, value: Any) -> Array:
    """Floats are rounded to the parameter's type. Nothing else may change a number's value."""
    if parameter.shape or parameter.written:
        raise mismatch(parameter, f"a scalar of type {type(value).__name__}")
    number, kind = value, _kind(parameter.dtype)
    if isinstance(value, np.generic):
        convert = {"b": bool, "i": int, "u": int, "f": float}.get(_kind(value.dtype))
        number = convert(value) if convert else None
    if number is None or (isinstance(number, float) and kind != "f"):
        raise mismatch(parameter, f"the {type(value).__name__} {value}")
    array = _rounded(number, parameter.dtype) if kind == "f" else _exact(number, parameter.dtype)
    if array is None:
        huge = isinstance(number, int) and number.bit_length() > 128
        shown = f"an integer of {number.bit_length()} bits" if huge else number
        raise Error(f"{parameter.name}: {shown} is out of range for {parameter.dtype.name}")
    return array


def _exact(number: int, dtype: np.dtype[Any]) -> Array | None:
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array(number, dtype) if low <= number <= high else None


def _rounded(number: float, dtype: np.dtype[Any]) -> Array | None:
    if isinstance(number, int) and abs(number) > sys.float_info.max:
        return None
    with np.errstate(all="ignore"):
        array = np.array(float(number)).astype(dtype)
    return array if math.isfinite(float(array)) or not math.isfinite(number) else None


def _check_written(parameters: Sequence[Parameter], arrays: Sequence[Array]) -> None:
    for parameter, array in zip(parameters, arrays, strict=True):
        if not parameter.written:
            continue
        problem = f"{parameter.name}: the function writes to this array, but"
        if _overlaps_itself(array):
            raise Error(f"{problem} some of its elements share memory with each other")
        if not array.flags.writeable:
            raise Error(f"{problem} it is read-only")
        for other, other_array in zip(parameters, arrays, strict=True):
            if other is not parameter and _share_memory(array, other_array):
                raise Error(f"{problem} it overlaps {other.name}; pass a copy of one of them")


def _share_memory(first: Array, second: Array) -> bool:
    try:
        return bool(np.shares_memory(first, second, max_work=_OVERLAP_EFFORT))
    except np.exceptions.TooHardError:
        return True


def _overlaps_itself(array: Array) -> bool:
    """If two elements overlap, so do two whose indices first differ on one axis, one being 0."""
    if array.flags.c_contiguous or array.flags.f_contiguous:
        return False
    faces = (array[(0,) * axis] for axis in range(array.ndim))
    return any(_share_memory(face[:1], face[1:]) for face in faces)


def _dense(parameter: Parameter, array: Array) -> Array:
    flags = array.flags
    if flags.c_contiguous and flags.aligned and array.dtype.isnative:
        return array
    return np.array(array, parameter.dtype, order="C")


def _as_result(parameter: Parameter, output: Array, arguments: Sequence[Array]) -> Any:
    array = np.asarray(output)
    if parameter.kind == "scalar":
        return array[()]
    borrowed = any(np.may_share_memory(array, argument) for argument in arguments)
    return array.copy() if borrowed or not array.flags.writeable else array
