"""Reading and writing the user's files. A write that fails leaves what was there before."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from irc.errors import Error

STANDARD_STREAM = Path("-")
"""Stands for standard input when it is read, and for standard output when it is written."""

DRAFT_NAME = re.compile(r"\.irc-[0-9a-f]{16}\.tmp")

Pieces = Sequence[bytes | memoryview]
"""The content of a file that is too large to be worth joining."""

_STDOUT, _STDERR = 1, 2


def read_file(path: Path) -> bytes:
    with _reported("read", path):
        if path != STANDARD_STREAM:
            return path.read_bytes()
        with open(0, "rb", closefd=False) as stream:
            return stream.read()


def write_file(path: Path, content: str | bytes | Pieces) -> None:
    """Replaces a file in one step, keeping its permissions and any links to it by name."""
    write_files({path: content})


def write_files(contents: Mapping[Path, str | bytes | Pieces]) -> None:
    """Like `write_file`, but no file is replaced until all of them are written in full."""
    with ExitStack() as cleanup:
        drafts: dict[Path, Path] = {}
        for path, content in contents.items():
            data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
            pieces = [data] if isinstance(data, bytes) else data
            with _reported("write", path):
                if (descriptor := _descriptor_of(path)) is not None:
                    _write_stream(descriptor, b"".join(pieces))
                elif path.exists() and not path.is_file():
                    path.write_bytes(b"".join(pieces))  # A device or a pipe has nothing to keep.
                else:
                    drafts[path] = cleanup.enter_context(_draft(_resolved(path), pieces))
        for path, draft in drafts.items():
            with _reported("write", path):
                draft.replace(_resolved(path))


def make_folders(paths: Iterable[Path]) -> None:
    for path in sorted(paths):
        with _reported("create", path):
            path.mkdir(parents=True, exist_ok=True)


def is_standard_output(path: Path) -> bool:
    return _descriptor_of(path) == _STDOUT


@contextmanager
def _draft(path: Path, pieces: Pieces) -> Iterator[Path]:
    """A file beside `path` that holds `pieces`, and is removed unless it is renamed first."""
    try:
        # Renaming needs no right to the file itself, so ask for that right here.
        with os.fdopen(os.open(path, os.O_WRONLY), "wb") as earlier:
            mode = stat.S_IMODE(os.fstat(earlier.fileno()).st_mode)
    except FileNotFoundError:
        mode = None
    draft = path.with_name(f".irc-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if mode is not None:
                draft.chmod(mode)
            stream.writelines(pieces)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises RuntimeError on a loop of links.


def _descriptor_of(path: Path) -> int | None:
    """The standard stream that `path` names, which may be a file that a shell is appending to."""
    if path == STANDARD_STREAM:
        return _STDOUT
    for descriptor in (_STDOUT, _STDERR):
        try:
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
        except OSError:
            continue
    return None


def _write_stream(descriptor: int, data: bytes) -> None:
    if sys.stdout is not None:
        sys.stdout.flush()
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(data)


@contextmanager
def _reported(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has seen enough, which is nobody's mistake.
    except OSError as error:
        raise Error(f"cannot {verb} '{path}': {error.strerror or error}") from None
