"""Where a compiled .cu file keeps its functions, variables and shared arrays."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from irc.targets.gpu import MAX_THREADS_IN_BLOCK

_ENTRY = re.compile(r"^([0-9a-f]+) ([0-9a-f]+) (\w) (.*)$", re.M)
_SHARED = re.compile(r"(?:(.*)::)?(\w+)\[abi:shared\]")
_LAUNCH_BOUNDS = re.compile(r"__launch_bounds__\(\s*(\d+)\s*(?:,[^()]*)?\)[\w\s]*?(\w+)\s*\(")

Declaration = tuple[str | int, ...]
"""A function of the engine's setup.h, and its arguments."""


@dataclass(frozen=True)
class Symbols:
    exported: frozenset[str]
    declarations: tuple[Declaration, ...]

    @staticmethod
    def read(table: str, source: str) -> Symbols:
        """From what `nm` prints."""
        declarations: list[Declaration] = []
        functions, exported = [], set()
        shared_bytes: Counter[str] = Counter()
        for start, length, kind, name in _ENTRY.findall(table):
            offset, size = int(start, 16), int(length, 16)
            if kind in "TtW":
                functions.append((offset, _plain(name)))
                if kind == "T" and "(" not in name:
                    exported.add(name)
            elif shared := _SHARED.fullmatch(name):
                owner = _plain(shared[1] or "")
                shared_bytes[owner] += size
                label = f"shared '{shared[2]}'"
                declarations.append(("cuda_sim_add_shared", offset, size, label, owner))
            else:
                declarations.append(("cuda_sim_add_variable", offset, size, f"'{name}'"))
        bounds = {name: int(threads) for threads, name in _LAUNCH_BOUNDS.findall(source)}
        for offset, name in functions:
            limit = min(bounds.get(name, MAX_THREADS_IN_BLOCK), MAX_THREADS_IN_BLOCK)
            declarations.append(("cuda_sim_add_function", offset, name, limit, shared_bytes[name]))
        return Symbols(frozenset(exported), tuple(declarations))


def _plain(function: str) -> str:
    """A kernel's name without its result or its parameters."""
    return function.replace("(anonymous namespace)::", "").removeprefix("void ").partition("(")[0]
