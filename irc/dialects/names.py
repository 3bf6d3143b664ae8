"""The names of stages, loops and axes."""

from __future__ import annotations

import re
from collections.abc import Container
from itertools import count


def is_loop_name(name: str) -> bool:
    """Loop and axis names are printed as SSA names, where `.1` or `.2` tells namesakes apart."""
    return re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) is not None


def fresh_name(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name_1`, `name_2` and so on that is free."""
    candidates = (f"{name}_{number}" if number else name for number in count())
    return next(candidate for candidate in candidates if candidate not in taken)


def split_names(loop: str) -> tuple[str, str]:
    """`i` gives `i_o` and `i_i`, and `i_o` gives `i_oo` and `i_oi`."""
    _, underscore, suffix = loop.rpartition("_")
    stem = loop if underscore and suffix and not suffix.strip("oi") else f"{loop}_"
    return f"{stem}o", f"{stem}i"


def merged_name(outer: str, inner: str) -> str:
    return f"{outer}_{inner}"


def parts_of(name: str) -> tuple[str, ...]:
    """The stages into which a reduction is lowered, and which `compute_at` moves together."""
    return f"{name}.init", name, f"{name}.finish"
