"""A library as C sees it. The header and the code behind it are both written from this."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from math import prod
from typing import NamedTuple

from irc.backends.cpu.program import ALIGNMENT, Program
from irc.backends.cpu.runtime.machine import Machine
from irc.backends.signature import Parameter
from irc.errors import Error
from irc.limits import MAX_BUFFER_BYTES, MAX_THREADS


class Status(IntEnum):
    """A positive status is one of the program's own failures."""

    OK = 0
    WRONG_CPU = -1
    BAD_THREADS = -2
    BAD_SIZE = -3
    NULL_POINTER = -4
    MISALIGNED = -5
    OVERLAP = -6
    NO_MEMORY = -7


class Element(NamedTuple):
    c: str
    llvm: str


ELEMENTS = {
    "float16": Element("uint16_t", "i16"),
    "bfloat16": Element("uint16_t", "i16"),
    "float32": Element("float", "float"),
    "float64": Element("double", "double"),
    "bool": Element("uint8_t", "i8"),
    **{f"int{bits}": Element(f"int{bits}_t", f"i{bits}") for bits in (8, 16, 32, 64)},
}


class Formal(NamedTuple):
    """One parameter of `NAME_run` or `NAME_call`."""

    name: str
    c: str
    llvm: str = "ptr"


@dataclass(frozen=True)
class Interface:
    name: str
    """Starts every name in the header, and every symbol."""
    program: Program
    machine: Machine
    features: tuple[str, ...]
    threads: int
    """As many as the code was planned for."""
    is_hat: bool = False
    """Whether there is also `NAME_call`, the function that a HAT file describes."""

    @property
    def formals(self) -> list[Formal]:
        signature = self.program.signature
        return [
            *(formal for argument in signature.arguments for formal in _argument_formals(argument)),
            *(formal for result in signature.results for formal in _result_formals(result)),
            Formal("workspace", "void *"),
            Formal("threads", "int ", "i32"),
        ]

    @property
    def call_formals(self) -> list[Formal]:
        signature = self.program.signature
        return [
            *(formal for argument in signature.arguments for formal in _argument_formals(argument)),
            *(formal for result in signature.results for formal in _hat_result_formals(result)),
        ]

    @property
    def messages(self) -> dict[int, str]:
        needs = ", ".join(self.features) or "none"
        own: dict[int, str] = {
            Status.OK: "success",
            Status.WRONG_CPU: f"this processor lacks a feature that the code needs: {needs}",
            Status.BAD_THREADS: f"the number of threads must be from 1 to {MAX_THREADS}",
            Status.BAD_SIZE: f"a size is negative, or an array has over {MAX_BUFFER_BYTES} bytes",
            Status.NULL_POINTER: "an argument or a result is a null pointer",
            Status.MISALIGNED: (
                f"a result or the workspace is not aligned to {ALIGNMENT} bytes, "
                "or an argument to its element"
            ),
            Status.OVERLAP: "memory that the call writes overlaps other memory that it was given",
            Status.NO_MEMORY: "not enough memory for the workspace",
        }
        return own | {
            status: f"{each.position}: {each.message}" if each.position else each.message
            for status, each in enumerate(self.program.failures, 1)
        }


def c_name(given: str | None, stem: str) -> str:
    """The name that the user gave, or else one made of a file's stem."""
    if given is None:
        spelled = re.sub(r"[^\x00-\x7f]", lambda found: f"u{ord(found[0]):x}", stem)
        name = "_".join(re.findall("[A-Za-z0-9]+", spelled))
        return name if name[:1].isalpha() else f"irc_{name}".rstrip("_")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", given):
        raise Error(
            f"a library's name must be a letter and then letters, digits or _, got {given!r}"
        )
    return given


def byte_count(array: Parameter) -> int:
    return prod(array.static_shape) * array.dtype.itemsize


def size_names(array: Parameter) -> list[str | int]:
    """For each dimension, its size or the parameter that gives it."""
    shape = enumerate(array.shape)
    return [f"{array.name}_dim{dim}" if size is None else size for dim, size in shape]


def _argument_formals(argument: Parameter) -> list[Formal]:
    element = ELEMENTS[argument.dtype.name]
    if argument.kind == "scalar":
        return [Formal(argument.name, f"{element.c} ", element.llvm)]
    sizes = [
        Formal(size, "int64_t ", "i64") for size in size_names(argument) if isinstance(size, str)
    ]
    return [Formal(argument.name, f"{'' if argument.written else 'const '}{element.c} *"), *sizes]


def _result_formals(result: Parameter) -> list[Formal]:
    element = ELEMENTS[result.dtype.name].c
    if result.is_dynamic:
        return [Formal(result.name, f"{element} **"), Formal(f"{result.name}_shape", "int64_t *")]
    return [Formal(result.name, f"{element} *")]


def _hat_result_formals(result: Parameter) -> list[Formal]:
    """HAT has a parameter for each size that is not known, where `NAME_run` has one for all."""
    sizes = [Formal(size, "int64_t *") for size in size_names(result) if isinstance(size, str)]
    return [_result_formals(result)[0], *sizes]
