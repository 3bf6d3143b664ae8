"""The cache's folder: checksummed files that any number of processes share.

An entry is a prefix, a JSON header, and then the parts that the header lists. The prefix holds a
checksum of the key and the header, and the header one of the parts. An entry is renamed into place,
and read in full, so no lock is needed and deleting one never harms a reader.
"""

from __future__ import annotations

import json
import os
import re
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

from irc.arrays import Array
from irc.backends.cpu.runtime.memory import aligned_bytes
from irc.errors import Error
from irc.files import DRAFT_NAME, write_file

DEFAULT_MEGABYTES = 4096

_MAGIC = b"irc cache 1\n"
_PREFIX = struct.Struct(f"<{len(_MAGIC)}sQ32s")
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}\.kernel")
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Store:
    folder: Path
    limit: int
    """In bytes."""

    @staticmethod
    def configured() -> Store | None:
        """The store that the environment asks for, if any."""
        megabytes = os.environ.get("IRC_CACHE_MB") or str(DEFAULT_MEGABYTES)
        if not re.fullmatch(r"[0-9]{1,12}", megabytes):
            raise Error(f"IRC_CACHE_MB must be a whole number of megabytes, got {megabytes!r}")
        if not (limit := int(megabytes) << 20):
            return None
        if folder := os.environ.get("IRC_CACHE_DIR"):
            return Store(Path(folder), limit)
        from platformdirs import user_cache_path

        default = user_cache_path("irc", appauthor=False)
        return Store(default, limit) if default.is_absolute() else None  # There is no home.

    def read(self, key: str) -> tuple[Any, list[Array]] | None:
        """What was written for `key`, with each part as aligned bytes. Damage is a miss."""
        path = self._path(key)
        try:
            with path.open("rb") as stream:
                found = _read_entry(stream, key)
        except (OSError, MemoryError):
            return None
        with suppress(OSError):
            if found is None:
                path.unlink()
            else:
                os.utime(path)
        return found

    def write(self, key: str, description: Any, parts: Sequence[memoryview]) -> None:
        """Does nothing if the folder refuses, or if the entry alone would pass the limit."""
        sizes = [part.nbytes for part in parts]
        fields = {"description": description, "sizes": sizes, "checksum": _checksum(parts)}
        header = json.dumps(fields).encode()
        prefix = _PREFIX.pack(_MAGIC, len(header), sha256(key.encode() + header).digest())
        if (size := len(prefix) + len(header) + sum(sizes)) > self.limit:
            return
        with suppress(OSError, Error):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._shrink_to(self.limit - size)
            write_file(self._path(key), [prefix, header, *parts])

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.kernel"

    def _shrink_to(self, limit: int) -> None:
        """Removes the least recently used entries, and drafts that a killed process left."""
        entries = []
        for path in self.folder.iterdir():
            with suppress(OSError):  # Another process may be removing it too.
                status = path.lstat()
                if _ENTRY_NAME.fullmatch(path.name):
                    entries.append((status.st_mtime_ns, status.st_size, path))
                elif DRAFT_NAME.fullmatch(path.name):  # noqa: SIM102
                    if time.time() - status.st_mtime > _ABANDONED_SECONDS:
                        path.unlink()
        total = sum(size for _, size, _ in entries)
        for _, size, path in sorted(entries):
            if total <= limit:
                break
            total -= size
            with suppress(OSError):
                path.unlink()


def _read_entry(stream: BinaryIO, key: str) -> tuple[Any, list[Array]] | None:
    magic, length, checksum = _PREFIX.unpack(stream.read(_PREFIX.size).ljust(_PREFIX.size))
    if magic != _MAGIC or length > os.fstat(stream.fileno()).st_size:
        return None
    header = stream.read(length)
    if sha256(key.encode() + header).digest() != checksum:
        return None
    fields = json.loads(header)
    parts = list(map(aligned_bytes, fields["sizes"]))
    if any(stream.readinto(part) != part.size for part in parts):  # type: ignore[attr-defined]
        return None
    is_whole = _checksum([part.data for part in parts]) == fields["checksum"]
    return (fields["description"], parts) if is_whole else None


def _checksum(parts: Sequence[memoryview]) -> str:
    digest = sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
