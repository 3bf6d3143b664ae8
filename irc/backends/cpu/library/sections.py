"""The two sections that irc adds to a library: the weights, and what `irc.load` needs.

The second holds a description and the kernel as a plain object, which `irc.load` links as the cache
does. `dlopen` would keep a stale library whose file was replaced, and crash on a truncated one.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Sequence
from hashlib import sha256
from itertools import accumulate
from typing import Any

from irc.backends.cpu.library import elf
from irc.backends.cpu.program import ALIGNMENT
from irc.errors import Error
from irc.files import Pieces

FORMAT_VERSION = 1
"""Covers this layout, the description, and the contract in `program.py`."""

WEIGHTS, KERNEL = ".irc.weights", ".irc.kernel"

_PREFIX = struct.Struct("<Q32sQQ")
"""The version, a checksum of all that follows it, and the lengths of the JSON and the code."""


def offsets_of(sizes: Sequence[int]) -> list[int]:
    """Where each constant starts among the weights, and then where the last one ends."""
    return list(accumulate((size + -size % ALIGNMENT for size in sizes), initial=0))


def pack(description: Any, code: bytes, constants: Sequence[memoryview]) -> dict[str, Pieces]:
    text = json.dumps([description, list(map(len, constants))]).encode()
    weights = [piece for each in constants for piece in (each, bytes(-len(each) % ALIGNMENT))]
    prefix = _PREFIX.pack(FORMAT_VERSION, _checksum([text, code, *weights]), len(text), len(code))
    return {KERNEL: [prefix, text, code], WEIGHTS: weights}


def unpack(file: bytes) -> tuple[Any, bytes, list[memoryview]]:
    """The inverse of `pack`, given a whole library."""
    damaged = Error("it is damaged or cut short")
    if not file.startswith(elf.MAGIC):
        raise Error("it is not a library; irc-translate --to-library makes one")
    try:
        kernel, weights = elf.section(file, KERNEL), elf.section(file, WEIGHTS) or memoryview(b"")
        if kernel is None:
            raise Error("it does not come from irc-translate --to-library")
        version, checksum, text_bytes, code_bytes = _PREFIX.unpack_from(kernel)
    except (ValueError, struct.error):
        raise damaged from None
    if version != FORMAT_VERSION:
        raise Error(f"it has format version {version}, and this irc reads {FORMAT_VERSION}")
    rest = kernel[_PREFIX.size :]
    if len(rest) > text_bytes + code_bytes:
        raise Error("it is damaged, or several of irc's objects were linked into it")
    if len(rest) < text_bytes + code_bytes or _checksum([rest, weights]) != checksum:
        raise damaged
    description, sizes = json.loads(bytes(rest[:text_bytes]))
    constants = [weights[at : at + n] for at, n in zip(offsets_of(sizes), sizes, strict=False)]
    return description, bytes(rest[text_bytes:]), constants


def _checksum(pieces: Pieces) -> bytes:
    digest = sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.digest()
