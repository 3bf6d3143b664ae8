"""What the scheduler and the emitter know about a CPU."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from irc.errors import Error, suggestion

KIB = 1024

LARGEST_STACK_BUFFER = 4 * KIB
STACK_BUDGET = 128 * KIB
"""For the buffers of each frame: that of the entry, of a kernel, or of a task."""


@dataclass(frozen=True)
class Cpu:
    """One core. Rates are per cycle, and are typical figures for the family, not measurements."""

    name: str
    triple: str
    llvm_cpu: str
    features: str
    vector_bits: int
    registers: int
    l1_bytes: int
    l2_bytes: int
    line_bytes: int = 64
    arithmetic_ports: int = 2
    load_ports: int = 2
    issue_width: int = 4
    fma_latency: int = 4
    l2_bandwidth: float = 32
    memory_bandwidth: float = 5
    """Bytes that reach one core from beyond its L2 cache."""
    has_masked_stores: bool = False
    """Whether a store under a mask is as fast as one without. AMD's AVX2 takes a dozen cycles."""
    has_exact_minimum: bool = False
    """Whether one instruction takes a minimum that keeps NaN and orders the two zeros."""

    def lanes(self, element_bytes: int = 4) -> int:
        return self.vector_bits // 8 // element_bytes


_X86 = "x86_64-unknown-linux-gnu"

CPUS = {
    cpu.name: cpu
    for cpu in (
        Cpu("avx512", _X86, "x86-64-v4", "", 512, 32, 32 * KIB, 1024 * KIB, has_masked_stores=True),
        Cpu("avx2", _X86, "x86-64-v3", "", 256, 16, 32 * KIB, 512 * KIB),
        Cpu("sse", _X86, "x86-64-v2", "", 128, 16, 32 * KIB, 256 * KIB),
        Cpu(
            "neon",
            "aarch64-unknown-linux-gnu",
            "generic",
            "+neon",
            128,
            32,
            64 * KIB,
            512 * KIB,
            has_exact_minimum=True,
        ),
    )
}

_FAMILY_OF_FEATURE = {"avx512f": "avx512", "avx2": "avx2"}


def family_of(architecture: str, features: Container[str]) -> Cpu:
    """The description that fits a processor with these of LLVM's features."""
    if architecture != "x86_64":
        return CPUS["neon"]
    return CPUS[next((name for key, name in _FAMILY_OF_FEATURE.items() if key in features), "sse")]


def cpu_target(name: str = "host") -> Cpu:
    if name == "host":
        return _host()
    if name not in CPUS:
        known = ["host", *CPUS]
        raise Error(f"unknown CPU '{name}', expected {', '.join(known)}{suggestion(name, known)}")
    return CPUS[name]


@cache
def _host() -> Cpu:
    import llvmlite.binding as llvm

    features = llvm.get_host_cpu_features()
    triple = llvm.get_process_triple()
    family = family_of(triple.partition("-")[0], {name for name in features if features[name]})
    caches = cache_sizes(Path("/sys/devices/system/cpu/cpu0/cache"))
    return replace(
        family,
        name="host",
        triple=triple,
        llvm_cpu=llvm.get_host_cpu_name(),
        features=features.flatten(),
        l1_bytes=caches.get(1, family.l1_bytes),
        l2_bytes=caches.get(2, family.l2_bytes),
    )


def cache_sizes(folder: Path) -> dict[int, int]:
    """The bytes in each level of data cache, as Linux reports them. Elsewhere there are none."""
    sizes = {}
    for index in folder.glob("index*"):
        try:
            kind, level, size = ((index / f).read_text().strip() for f in ("type", "level", "size"))
            if kind != "Instruction" and (kib := int(size.removesuffix("K"))) > 0:
                sizes[int(level)] = kib * KIB
        except (OSError, ValueError):
            continue
    return sizes
