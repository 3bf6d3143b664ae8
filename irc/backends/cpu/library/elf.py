"""Just enough of little-endian ELF64 to fill a section of an object, and to find it again."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping

from irc.files import Pieces

MAGIC = b"\x7fELF\x02\x01"

_ALIGNMENT = 64
_HEADER = struct.Struct("<40xQ12xHH")
_SECTION_BYTES = 64
_NAME = struct.Struct("<I")
_EXTENT, _EXTENT_AT = struct.Struct("<QQ"), 24


def section(file: bytes, name: str) -> memoryview | None:
    """The content of a section. Raises `ValueError` if the file is cut short or malformed."""
    try:
        for found, at in _sections(file):
            if found == name.encode():
                start, size = _EXTENT.unpack_from(file, at + _EXTENT_AT)
                return memoryview(file)[start : start + size]
    except (struct.error, OverflowError) as error:
        raise ValueError(error) from None
    return None


def filled(code: bytes, contents: Mapping[str, Pieces]) -> Pieces:
    """The object `code` with new contents for some sections, which have no relocations.

    The contents go at the end of the file, so LLVM never sees them and nothing else moves.
    """
    head, tail, end = bytearray(code), list[bytes | memoryview](), len(code)
    places = dict(_sections(code))
    for name, pieces in contents.items():
        padding, size = -end % _ALIGNMENT, sum(map(len, pieces))
        _EXTENT.pack_into(head, places[name.encode()] + _EXTENT_AT, end + padding, size)
        tail += [bytes(padding), *pieces]
        end += padding + size
    return [bytes(head), *tail]


def _sections(file: bytes) -> Iterator[tuple[bytes, int]]:
    """Each section's name, and where its header is."""
    table, count, names = _HEADER.unpack_from(file)
    strings, _ = _EXTENT.unpack_from(file, table + names * _SECTION_BYTES + _EXTENT_AT)
    for at in range(table, table + count * _SECTION_BYTES, _SECTION_BYTES):
        first = strings + _NAME.unpack_from(file, at)[0]
        yield file[first : file.index(0, first)], at
