"""All that a compiled kernel needs beside its machine code, in a form that can be saved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from irc.api.kernel import Kernel
from irc.arrays import Array
from irc.backends.cpu.program import ENTRY_SYMBOL, Program
from irc.backends.cpu.runtime.entry import bind
from irc.backends.cpu.runtime.native import link
from irc.backends.records import from_plain, to_plain


@dataclass(frozen=True)
class Package:
    program: Program
    """Its constants are dense and aligned, as the code reads them."""
    report: dict[str, Any]
    schedule: str

    @property
    def description(self) -> dict[str, Any]:
        """All but the weights, ready for `json.dumps`."""
        program = to_plain(replace(self.program, llvm="", constants=()))
        return {"program": program, "report": self.report, "schedule": self.schedule}

    @property
    def weights(self) -> list[memoryview]:
        return [each.reshape(-1).view(np.uint8).data for each in self.program.constants]

    @staticmethod
    def described(description: dict[str, Any], weights: Sequence[Array]) -> Package:
        program = replace(from_plain(Program, description["program"]), constants=tuple(weights))
        return Package(program, description["report"], description["schedule"])

    def linked(self, code: bytes) -> Kernel:
        """The kernel that runs `code`, an object for this machine."""
        library = link(code, ENTRY_SYMBOL)
        call = bind(self.program, library[ENTRY_SYMBOL], library, self.report["threads"])
        return Kernel(call, self.program.signature, self.report, self.schedule)
