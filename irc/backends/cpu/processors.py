"""From a triple and one of LLVM's names for a processor to irc's description of it."""

from __future__ import annotations

import re
import subprocess
import sys
from dataclasses import replace

from llvmlite.binding import get_triple_parts

from irc.backends.cpu.features import BASELINES, features_of
from irc.backends.cpu.runtime.machine import Machine
from irc.errors import Error, suggestion
from irc.targets.cpu import CPUS, Cpu, cpu_target, family_of

_DEFAULTS = {"x86_64": "sse", "aarch64": "neon"}
_HOST = ("host", "native")

_TRIAL = """
import sys, llvmlite.binding as llvm
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
machine = llvm.Target.from_triple(sys.argv[1]).create_target_machine(sys.argv[2], reloc="pic")
machine.emit_object(llvm.parse_assembly("define void @f() { ret void }"))
"""


def processor(name: str | None, triple: str | None) -> Cpu:
    """`name` is `host`, one of irc's descriptions, or one of LLVM's processors.

    Without it, a triple gets the plainest description for its architecture.
    """
    if triple is not None:
        triple = _checked_triple(triple)
    if name is None:
        name = "host" if triple is None else _DEFAULTS[_architecture(triple)]
    cpu = cpu_target("host" if name in _HOST else name) if name in (*_HOST, *CPUS) else None
    if cpu is None:
        return _llvm_processor(name, triple)
    if triple is None:
        return cpu
    if (own := _architecture(cpu.triple)) != _architecture(triple):
        raise Error(f"the CPU '{name}' is {own}, but the target triple is '{triple}'")
    return replace(cpu, triple=triple)


def _architecture(triple: str) -> str:
    return triple.partition("-")[0]


def _checked_triple(triple: str) -> str:
    """`triple` in full, as LLVM reads it: `arm64-linux` is `aarch64-unknown-linux-gnu`."""
    is_plain = re.fullmatch(r"\w+(-[\w.]+){1,3}", triple, re.ASCII)
    parts = get_triple_parts(triple) if is_plain else None
    if parts is None or parts.Arch not in BASELINES or parts.OS == "unknown":
        raise Error(
            f"unsupported target triple {triple!r}: expected {' or '.join(BASELINES)} "
            "and then a system, as in aarch64-linux-gnu"
        )
    if parts.Env.endswith("32"):
        raise Error(f"unsupported target triple '{triple}': pointers must have 64 bits")
    environment = "gnu" if (parts.OS, parts.Env) == ("linux", "unknown") else parts.Env
    full = f"{parts.Arch}-{parts.Vendor}-{parts.OS}-{environment}".removesuffix("-unknown")
    if parts.OS != "linux" and _try(full, BASELINES[parts.Arch]).returncode:
        raise Error(f"LLVM cannot generate code for '{triple}'")
    return full


def _llvm_processor(name: str, triple: str | None) -> Cpu:
    known = [*_HOST, *CPUS]
    for each in [triple] if triple else [CPUS[default].triple for default in _DEFAULTS.values()]:
        listing = _try(each, "help").stderr
        names = re.findall(r"(?m)^ +(\S+) +- Select the \S+ processor", listing)
        if name in names:
            if _try(each, name).returncode:
                raise Error(f"LLVM cannot generate 64-bit code for the CPU '{name}'")
            family = family_of(_architecture(each), features_of(Machine(each, name, "")))
            return replace(family, triple=each, llvm_cpu=name)
        known += names
    scope = f" for '{triple}'" if triple else ""
    hint = suggestion(name, known) or f"; expected host, {', '.join(CPUS)} or one of LLVM's names"
    raise Error(f"unknown CPU '{name}'{scope}{hint}")


def _try(triple: str, cpu: str) -> subprocess.CompletedProcess[str]:
    """In another process, since LLVM answers on standard error and refuses by aborting."""
    command = [sys.executable, "-P", "-c", _TRIAL, triple, cpu]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
