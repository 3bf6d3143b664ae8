"""A library's object file: the kernel, its C functions and the parts of the runtime it needs."""

from __future__ import annotations

import re
from hashlib import sha256
from importlib.resources import files
from string import Template

from irc.backends.cpu.features import BASELINES
from irc.backends.cpu.library.call import call_llvm
from irc.backends.cpu.library.exports import exports_llvm
from irc.backends.cpu.library.guard import guard_llvm
from irc.backends.cpu.library.interface import Interface, Status
from irc.backends.cpu.program import PARALLEL_SYMBOL
from irc.backends.cpu.runtime.machine import Machine
from irc.backends.cpu.runtime.native import HALF_SYMBOLS, pool_source, runtime_source
from irc.errors import Error
from irc.targets.cpu import Cpu

_LINUX_SIG_SETMASK, _LINUX_CLOCK_MONOTONIC = 2, 1

_AFTER_FORK = """
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
    [{i32, ptr, ptr} {i32 65535, ptr @watch_forks, ptr null}]

; What `pthread_atfork` calls. That itself is only in glibc's static part.
define internal void @watch_forks() nounwind {
  call i32 @__register_atfork(ptr null, ptr null, ptr @irc_forget_workers, ptr null)
  ret void
}

declare i32 @__register_atfork(ptr, ptr, ptr, ptr)
"""

_KEEP_HALVES = f"""
; LLVM calls these only once it is selecting instructions.
@llvm.compiler.used = appending global [{len(HALF_SYMBOLS)} x ptr]
    [{", ".join(f"ptr @{symbol}" for symbol in HALF_SYMBOLS)}], section "llvm.metadata"
"""


def check_machine(machine: Machine) -> None:
    if not machine.triple.endswith("-linux-gnu"):
        raise Error(f"a library needs Linux with glibc, but the target is '{machine.triple}'")
    if machine.architecture == "x86_64" != Machine.host().architecture:
        # The test for CPU features has a line of assembly, and llvmlite has one assembler.
        raise Error("a library for x86_64 must be built on x86_64")


def library_object(interface: Interface, cpu: Cpu) -> bytes:
    """Its sections for the weights and for `irc.load` are still to be filled."""
    machine, kernel = interface.machine, interface.program.llvm
    support = Template(files(__package__).joinpath("support.ll").read_text(encoding="utf-8"))
    parts = [
        exports_llvm(interface, cpu),
        guard_llvm(interface),
        support.substitute({status.name: status.value for status in Status}),
        runtime_source("halves.ll") + _KEEP_HALVES,
    ]
    verbs = ["run", "workspace_bytes", "check_cpu", "message"]
    if interface.is_hat:
        parts.append(call_llvm(interface, cpu))
        verbs.append("call")
    linkages = {f"{interface.name}_{verb}": "external" for verb in verbs}
    if f"@{PARALLEL_SYMBOL}(" in kernel:
        # Libraries with the same pool share one copy, and so one set of threads.
        pool = pool_source(machine.architecture, _LINUX_SIG_SETMASK, _LINUX_CLOCK_MONOTONIC)
        shared = f"{PARALLEL_SYMBOL}_{sha256(pool.encode()).hexdigest()[:8]}"
        kernel, pool = (t.replace(f"@{PARALLEL_SYMBOL}(", f"@{shared}(") for t in (kernel, pool))
        parts.append(pool + _AFTER_FORK)
        linkages[shared] = "weak_any"
    baseline = BASELINES[machine.architecture]
    return machine.object(machine.join([kernel, *(_for(baseline, p) for p in parts)], linkages))


def _for(cpu: str, llvm: str) -> str:
    """All but the kernel is compiled for the plainest processor, so that it runs on any."""
    attributes = f'"target-cpu"="{cpu}" "target-features"=""'
    return re.sub(r"(?m)^( *define .*) \{$", rf"\1 {attributes} {{", llvm)
