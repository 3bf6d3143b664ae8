"""What kind of machine this is, as far as its times are concerned."""

from __future__ import annotations

import platform
import re
from contextlib import suppress
from pathlib import Path

from irc.api.choices import Options
from irc.api.digests import digest_of
from irc.backends.cpu.runtime import available_threads
from irc.targets.cpu import cpu_target
from irc.tuning.records import MODELLED
from irc.wording import counted


def kind_of_machine(options: Options) -> str:
    if options.target in MODELLED:
        return f"the model of {options.target}"
    if options.target == "cuda":
        from irc.backends.cuda.runtime import open_device

        return open_device().name
    cpu, threads = cpu_target(), options.threads or available_threads()
    details = digest_of(cpu, available_threads())[:6]
    return f"{_model_name()} ({cpu.llvm_cpu} {details}), {counted(threads, 'thread')}"


def _model_name() -> str:
    with suppress(OSError):
        if found := re.search(r"(?m)^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text()):
            return " ".join(found[1].split())
    return platform.machine()
