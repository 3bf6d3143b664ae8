"""Makes a program callable from Python, by describing it to the function in `entry.ll`."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_int64, c_void_p, py_object
from dataclasses import replace
from functools import partial
from importlib import import_module
from math import prod
from typing import Any, NoReturn

import numpy as np

from irc.arrays import Array
from irc.backends.arguments import checked
from irc.backends.cpu.program import ENTRY_SYMBOL, Program
from irc.backends.cpu.runtime.dynamic import DynamicCall
from irc.backends.cpu.runtime.machine import Machine
from irc.backends.cpu.runtime.memory import SMALLEST_RECYCLED, Recycler, address_of, aligned_copy
from irc.backends.cpu.runtime.native import Library, link, permanent, runtime_code
from irc.backends.signature import Parameter
from irc.errors import Diagnostic, Error
from irc.limits import MAX_THREADS

_C_CONTIGUOUS, _ALIGNED, _WRITEABLE = 0x1, 0x100, 0x400

_NUMPY_API = {
    "PyArray_Type": 2,
    "PyArray_ScalarAsCtype": 62,
    "PyArray_Return": 76,
    "PyArray_NewFromDescr": 94,
    "PyArray_EquivTypes": 182,
    "PyArray_SetBaseObject": 282,
}
"""Places in NumPy's table of C functions, which are part of its ABI."""

_NUMBER_TYPES = {
    **dict.fromkeys(("float32", "float64"), float),
    **dict.fromkeys(("int8", "int16", "int32", "int64"), int),
}
"""The Python numbers that `entry.ll` converts by itself."""


class _Slot(ctypes.Structure):
    """`%Slot`. Like `_Kernel`, it keeps alive the objects that are assigned to its fields."""

    _fields_ = (
        ("dtype", py_object),
        ("rank", c_int64),
        ("shape", POINTER(c_int64)),
        ("bytes", c_int64),
        ("flags", c_int64),
        ("scalar_type", py_object),
        ("number_type", py_object),
        ("is_scalar", c_int64),
        ("kept", py_object),
        ("add_block", py_object),
    )


class _Kernel(ctypes.Structure):
    """`%Kernel`."""

    _fields_ = (
        ("main", c_void_p),
        ("threads", c_int64),
        ("argument_count", c_int64),
        ("result_count", c_int64),
        ("constant_count", c_int64),
        ("slots", POINTER(_Slot)),
        ("constants", POINTER(c_void_p)),
        ("workspace", POINTER(_Slot)),
        ("fail", py_object),
    )


def load(program: Program, machine: Machine, threads: int) -> Callable[..., Any]:
    """Compiles `program` into a function, which owns the code and the constants."""
    if not 1 <= threads <= MAX_THREADS:
        raise Error(f"the number of threads must be from 1 to {MAX_THREADS}, got {threads}")
    _check_runs_here(machine)
    library = link(machine.object(program.llvm), ENTRY_SYMBOL)
    return bind(placed(program), library[ENTRY_SYMBOL], library, threads)


def placed(program: Program) -> Program:
    """`program` with its constants in the memory that its code will read."""
    try:
        return replace(program, constants=tuple(map(aligned_copy, program.constants)))
    except MemoryError:
        raise Error(f"not enough memory for the constants of '{program.signature.name}'") from None


def bind(program: Program, main: int, owner: object, threads: int) -> Callable[..., Any]:
    """A function that calls the code at `main` of a `placed` program, and keeps `owner` alive."""
    signature, constants = program.signature, program.constants
    if program.is_dynamic:
        return checked(signature, DynamicCall(program, main, owner, threads))
    slots = [*map(_argument_slot, signature.arguments), *map(_result_slot, signature.results)]
    kernel = _Kernel(
        main=main,
        threads=threads,
        argument_count=len(signature.arguments),
        result_count=len(signature.results),
        constant_count=len(constants),
        slots=_c_array(_Slot, slots),
        constants=_c_array(c_void_p, [address_of(constant) for constant in constants]),
        fail=partial(_fail, signature.name, program.failures),
    )
    if workspace := program.shared_bytes + threads * program.worker_bytes:
        kernel.workspace = ctypes.pointer(_recycled(_Slot(), workspace))

    # The slow path ends in a second builtin. Calling the first would make a reference cycle, and
    # the kernel's memory would wait for the garbage collector.
    direct = _builtin(kernel, partial(_changed_meanwhile, signature.name), (owner, constants))

    def run(arrays: list[Array]) -> Sequence[Array]:
        results = direct(*arrays)
        return [results] if len(signature.results) == 1 else results or ()

    return _builtin(kernel, checked(signature, run), direct)


def _check_runs_here(machine: Machine) -> None:
    """An instruction that the processor lacks would kill the process."""
    host = Machine.host()
    if machine.architecture != host.architecture:
        raise Error(f"cannot run code for {machine.architecture} on {host.architecture}")
    absent = {feature[1:] for feature in host.features.split(",") if feature.startswith("-")}
    wanted = {feature[1:] for feature in machine.features.split(",") if feature.startswith("+")}
    if lacking := sorted(wanted & absent):
        raise Error(f"cannot run code that needs {', '.join(lacking)} on this {host.cpu}")


def _c_array(element: Any, values: Sequence[Any]) -> Any:
    return (element * len(values))(*values)


def _slot(parameter: Parameter) -> _Slot:
    dtype, shape = parameter.dtype, [size or 0 for size in parameter.shape]
    return _Slot(dtype, len(shape), _c_array(c_int64, shape), prod(shape) * dtype.itemsize)


def _argument_slot(parameter: Parameter) -> _Slot:
    slot = _slot(parameter)
    slot.flags = _C_CONTIGUOUS | _ALIGNED | (_WRITEABLE if parameter.written else 0)
    # PyArray_ScalarAsCtype gives the value only for NumPy's own types, which bfloat16 is not.
    if not parameter.shape and not parameter.written and parameter.dtype.isbuiltin == 1:
        slot.scalar_type = parameter.dtype.type
        if parameter.dtype.name in _NUMBER_TYPES:
            slot.number_type = _NUMBER_TYPES[parameter.dtype.name]
    return slot


def _result_slot(parameter: Parameter) -> _Slot:
    slot = _slot(parameter)
    slot.is_scalar = parameter.kind == "scalar"
    return _recycled(slot, slot.bytes) if slot.bytes >= SMALLEST_RECYCLED else slot


def _recycled(slot: _Slot, size: int) -> _Slot:
    recycler = Recycler(size)
    slot.kept, slot.add_block = recycler.kept, recycler.add_block
    return slot


def _fail(name: str, failures: Sequence[Diagnostic], status: int) -> NoReturn:
    if status == 0:
        raise Error(f"not enough memory for the results and workspace of '{name}'")
    raise Error(failures[status - 1].message, failures[status - 1].position)


def _changed_meanwhile(name: str, *arrays: Array) -> NoReturn:
    raise Error(f"an argument of '{name}' changed its layout while it was being checked")


def _builtin(kernel: _Kernel, slow_path: Callable[..., Any], owned: object) -> Callable[..., Any]:
    new = _python_api("PyCFunction_NewEx", py_object, c_void_p, py_object, c_void_p)
    state = (ctypes.addressof(kernel), slow_path, kernel, owned)
    function: Callable[..., Any] = new(_entry()["irc_method"], state, None)
    return function


def _python_api(name: str, result: Any, *arguments: Any) -> Any:
    """A private prototype, since `ctypes.pythonapi`'s own are shared with other libraries."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


@permanent
def _entry() -> Library:
    if sys.byteorder != "little" or object.__basicsize__ != 16:
        raise Error("the CPU target needs a 64-bit little-endian CPython that has the GIL")
    capsule = import_module("numpy._core._multiarray_umath")._ARRAY_API
    table = _python_api("PyCapsule_GetPointer", POINTER(c_void_p), py_object, c_char_p)
    functions = table(capsule, None)
    imports = {name: functions[place] for name, place in _NUMPY_API.items()}
    imports["byte_dtype"] = id(np.dtype(np.uint8))
    return Library(runtime_code("entry.ll"), ["irc_method"], imports)
