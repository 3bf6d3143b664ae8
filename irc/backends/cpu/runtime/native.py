"""Links object code into this process, with the parts of the runtime that it refers to."""

from __future__ import annotations

import ctypes
import os
import signal
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from importlib.resources import files
from typing import TypeVar

import llvmlite.binding as binding

from irc.backends.cpu.program import PARALLEL_SYMBOL
from irc.backends.cpu.runtime.machine import Machine, register_targets
from irc.errors import Error

_T = TypeVar("_T")

HALF_SYMBOLS = ("__truncdfhf2", "__truncsfhf2", "__extendhfsf2")

_ELF_SYMBOL_TABLE = 2

_PAUSES = {
    "x86_64": "call void @llvm.x86.sse2.pause()",
    "aarch64": "call void @llvm.aarch64.isb(i32 15)",
    "arm64": "call void @llvm.aarch64.isb(i32 15)",
}
"""The instruction that eases a spinning loop, for the architectures that have one."""

# llvmlite holds this lock in every call. A child forked during one would wait for it for ever.
_LLVM_LOCK = binding.ffi.lib._lock._lock
os.register_at_fork(
    before=_LLVM_LOCK.acquire, after_in_parent=_LLVM_LOCK.release, after_in_child=_LLVM_LOCK.release
)


class Library:
    """Linked code, which is unloaded when this object dies."""

    def __init__(self, code: bytes, exports: Iterable[str], imports: Mapping[str, int]) -> None:
        register_targets()
        builder = binding.JITLibraryBuilder().add_object_img(code).add_current_process()
        for name, address in imports.items():
            builder.import_symbol(name, address)
        for name in exports:
            builder.export_symbol(name)
        # A JIT never forgets a library's name, so each library has its own. JITLink keeps an
        # object's sections together, which the small code model needs.
        jit = binding.create_lljit_compiler(use_jit_link=True, suppress_errors=True)
        try:
            self._tracker = builder.link(jit, "irc")
        except RuntimeError as error:
            process = ctypes.CDLL(None)
            missing = [s for s in _undefined(code) if s not in imports and not hasattr(process, s)]
            reason = f"this process has no {', '.join(missing)}" if missing else error
            raise Error(f"cannot load the compiled code: {reason}") from None
        self._jit = jit

    def __getitem__(self, symbol: str) -> int:
        return int(self._tracker[symbol])


def _undefined(code: bytes) -> Iterator[str]:
    """The symbols that an ELF object needs, since ORC does not say which it missed."""
    if not code.startswith(b"\x7fELF"):
        return
    table, count = struct.unpack_from("<40xQ12xH", code)
    sections = list(struct.iter_unpack("<4xI16xQQI20x", code[table : table + 64 * count]))
    for kind, start, size, names in sections:
        if kind == _ELF_SYMBOL_TABLE:
            for name, section in struct.iter_unpack("<I2xH16x", code[start : start + size]):
                if name and not section:
                    first = sections[names][1] + name
                    yield code[first : code.index(0, first)].decode(errors="replace")


def permanent(make: Callable[[], _T]) -> Callable[[], _T]:
    """Makes a value on first use, once however many threads ask, and never frees it."""

    @cache
    def make_and_pin() -> _T:
        value = make()
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))  # Threads outlive module teardown.
        return value

    @wraps(make)
    def get() -> _T:
        with _LLVM_LOCK:
            return make_and_pin()

    return get


def runtime_source(name: str) -> str:
    """One of this package's `.ll` files."""
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def runtime_code(name: str) -> bytes:
    return Machine.host().object(runtime_source(name), optimize=False)


def pool_source(architecture: str, sig_setmask: int, clock_monotonic: int) -> str:
    """`pool.ll`, with what differs between systems."""
    return f"""{runtime_source("pool.ll")}
        @SIG_SETMASK = private constant i32 {sig_setmask:d}
        @CLOCK_MONOTONIC = private constant i32 {clock_monotonic:d}
        define internal void @pause() nounwind {{
          {_PAUSES.get(architecture, "")}
          ret void
        }}
    """


@permanent
def _pool() -> Library:
    host = Machine.host()
    source = pool_source(host.architecture, signal.SIG_SETMASK, time.CLOCK_MONOTONIC)
    pool = Library(host.object(source, optimize=False), (PARALLEL_SYMBOL, "irc_forget_workers"), {})
    os.register_at_fork(after_in_child=ctypes.PYFUNCTYPE(None)(pool["irc_forget_workers"]))
    return pool


@permanent
def _halves() -> Library:
    return Library(runtime_code("halves.ll"), HALF_SYMBOLS, {})


_PROVIDERS = {PARALLEL_SYMBOL: _pool, **dict.fromkeys(HALF_SYMBOLS, _halves)}


def link(code: bytes, export: str) -> Library:
    """Loads a kernel's object. A part of the runtime is compiled when an object first names it."""
    needed = (symbol for symbol in _PROVIDERS if symbol.encode() in code)
    return Library(code, [export], {symbol: _PROVIDERS[symbol]()[symbol] for symbol in needed})
