"""The instruction sets that generated code may use, and how a processor shows that it has each.

LLVM emits the others, such as AES or AMX, only for intrinsics that irc does not call.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterable
from typing import NamedTuple

from irc.backends.cpu.runtime.machine import Machine
from irc.errors import Error


class Cpuid(NamedTuple):
    leaf: int
    subleaf: int
    register: int
    bit: int
    state: int
    """The bits of XCR0 for the registers that the system must save."""


class Hwcap(NamedTuple):
    entry: int
    """Of Linux's auxiliary vector."""
    bit: int


_EAX, _EBX, _ECX, _EDX = range(4)
_YMM, _ZMM, _APX = 0x6, 0xE6, 1 << 19
_EXTENDED = 0x80000001
_AT_HWCAP, _AT_HWCAP2 = 16, 26


def _x86(leaf: int, subleaf: int, register: int, state: int, bits: str) -> dict[str, Cpuid]:
    return {name: Cpuid(leaf, subleaf, register, bit, state) for name, bit in _bits(bits).items()}


def _arm(entry: int, bits: str) -> dict[str, Hwcap]:
    return {name: Hwcap(entry, bit) for name, bit in _bits(bits).items()}


def _bits(text: str) -> dict[str, int]:
    return {name: int(bit) for name, bit in (pair.split("=") for pair in text.split())}


FEATURES: dict[str, dict[str, Cpuid | Hwcap]] = {
    "x86_64": {
        **_x86(1, 0, _ECX, 0, "sse3=0 ssse3=9 sse4.1=19 sse4.2=20 movbe=22 popcnt=23"),
        **_x86(1, 0, _ECX, _YMM, "fma=12 avx=28 f16c=29"),
        **_x86(7, 0, _EBX, 0, "bmi=3 bmi2=8"),
        **_x86(7, 0, _EBX, _YMM, "avx2=5"),
        **_x86(7, 0, _EBX, _ZMM, "avx512f=16 avx512dq=17 avx512ifma=21 avx512cd=28"),
        **_x86(7, 0, _EBX, _ZMM, "avx512bw=30 avx512vl=31"),
        **_x86(7, 0, _ECX, 0, "gfni=8"),
        **_x86(7, 0, _ECX, _ZMM, "avx512vbmi=1 avx512vbmi2=6 avx512vnni=11"),
        **_x86(7, 0, _ECX, _ZMM, "avx512bitalg=12 avx512vpopcntdq=14"),
        **_x86(7, 0, _EDX, _ZMM, "avx512fp16=23"),
        **_x86(7, 1, _EAX, _YMM, "avxvnni=4 avxifma=23"),
        **_x86(7, 1, _EAX, _ZMM, "avx512bf16=5"),
        **_x86(7, 1, _EDX, _YMM, "avxvnniint8=4 avxneconvert=5 avxvnniint16=10"),
        **_x86(7, 1, _EDX, _APX, "egpr=21"),
        **_x86(0x24, 0, _EBX, _ZMM, "avx10.2=1"),  # A bit of the version number.
        **_x86(_EXTENDED, 0, _ECX, 0, "lzcnt=5 sse4a=6 tbm=21"),
        **_x86(_EXTENDED, 0, _ECX, _YMM, "xop=11 fma4=16"),
    },
    "aarch64": {
        **_arm(_AT_HWCAP, "lse=8 fullfp16=9 rdm=12 complxnum=14 rcpc=15 sha3=17 dotprod=20"),
        **_arm(_AT_HWCAP, "sve=22 fp16fml=23 rcpc-immo=26"),
        **_arm(_AT_HWCAP2, "sve2=1 fptoint=8 i8mm=13 bf16=14 cssc=34 sve2p1=36 mops=43 rcpc3=46"),
    },
}

BASELINES = {"x86_64": "x86-64", "aarch64": "generic"}
"""For each architecture, LLVM's processor that has none of the `FEATURES`."""


def check_features(triple: str, names: Iterable[str]) -> None:
    """Raises unless this machine can run code for `triple` that uses the named features."""
    host, architecture = Machine.host(), triple.partition("-")[0]
    if architecture != host.architecture:
        raise Error(f"it is for {architecture}, and this machine is {host.architecture}")
    if lacking := [name for name in names if not _is_present(host, name)]:
        raise Error(f"it needs {', '.join(lacking)}, which this {host.cpu} lacks")


def _is_present(host: Machine, name: str) -> bool:
    feature = FEATURES[host.architecture].get(name)
    if isinstance(feature, Hwcap):  # LLVM reports only a few of these.
        getauxval = ctypes.CFUNCTYPE(ctypes.c_ulong, ctypes.c_ulong)(
            ("getauxval", ctypes.CDLL(None))
        )
        return bool(getauxval(feature.entry) >> feature.bit & 1)
    return f"+{name}" in host.features.split(",")


def features_of(machine: Machine) -> list[str]:
    """Those of the `FEATURES` that code for `machine` may use.

    LLVM has no call that lists what a processor's name implies. But it inlines a function only
    into one that has all of its features, so the functions that survive name those that it lacks.
    """
    names, own = list(FEATURES[machine.architecture]), machine.features.split(",")
    probes = (
        f"""
        define internal void @needs.{name}(ptr %p)
            "target-features"="{",".join(filter(None, [*own, f"+{name}"]))}" {{
          store volatile i8 0, ptr %p
          ret void
        }}
        define void @asks.{name}(ptr %p) {{
          call void @needs.{name}(ptr %p)
          ret void
        }}"""
        for name in names
    )
    optimized = machine.optimize("".join(probes))
    return [name for name in names if f"@needs.{name}(" not in optimized]
