"""What decides a compile's result, as digests for the cache's key. Nothing here parses."""

from __future__ import annotations

import os
import sys
from functools import cache
from hashlib import file_digest, sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irc.errors import Error, SourceName

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from irc.frontends.onnx.graph import BoundModel

_PACKAGE = Path(__file__).resolve().parents[1]
_CODE_SUFFIXES = (".py", ".ll", ".lark")
_DEPENDENCIES = ("xdsl", "islpy", "llvmlite", "numpy")


def digest_of(*facts: object) -> str:
    """Each fact's `repr` must say all about it, and be the same in every process."""
    return sha256(ascii(facts).encode()).hexdigest()


def source_digest(source: object) -> str | None:
    """Covers all that a compile reads from `source`, or is None if it cannot be cached.

    A new kind of source adds a case here. Errors are left for the compile to report.
    """
    if isinstance(source, str):
        return digest_of("text", _text_digest(source))
    if isinstance(source, os.PathLike):
        return path_digest(Path(source))
    if is_loaded_instance(source, "irc.frontends.onnx.graph", "BoundModel"):
        return _model_digest(source)  # type: ignore[arg-type]
    if is_loaded_instance(source, "xdsl.dialects.builtin", "ModuleOp"):
        return _module_digest(source)  # type: ignore[arg-type]
    return None


def schedule_digest(schedule: object) -> str | None:
    if schedule is None:
        return digest_of("automatic")
    if isinstance(schedule, os.PathLike):
        return path_digest(Path(schedule))
    if is_loaded_instance(schedule, "irc.schedule.schedule", "Schedule"):
        steps: Any = schedule
        return digest_of(*((s.primitive, s.stage, s.arguments, dict(s.options)) for s in steps))
    return None


def path_digest(path: Path) -> str | None:
    """A file's content, and the name that locations give it. A pipe can be read only once."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            return digest_of("file", str(path), file_digest(stream, "sha256").hexdigest())
    except OSError:
        return None


def is_loaded_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without an import: a class that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@cache
def compiler_digest() -> str:
    """irc's own code, and the versions of all that shapes its output."""
    from importlib.metadata import version

    from llvmlite.binding import llvm_version_info

    code = [
        (str(path.relative_to(_PACKAGE)), sha256(path.read_bytes()).digest())
        for path in sorted(_PACKAGE.rglob("*"))
        if path.suffix in _CODE_SUFFIXES and path.is_file()
    ]
    return digest_of(code, llvm_version_info, sys.version, *map(version, _DEPENDENCIES))


def _text_digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


def _model_digest(bound: BoundModel) -> str:
    """A file that says it all has the digest of its path, so a hit needs no reading of ONNX."""
    model = bound.model
    if model.file_digest is not None:
        return digest_of("file", model.file, model.file_digest)
    return digest_of("onnx", model, bound.shapes)


def _module_digest(module: ModuleOp) -> str | None:
    """Its text with locations, its blobs, and the sources that a run-time error would quote."""
    from irc.dialects.building import position_of
    from irc.frontends.xdsl import printable
    from irc.syntax.writer import Writer

    writer = Writer({}, True)
    try:
        with printable(module) as copy:
            text = writer.operation(copy)
        files = {id(at.file): at.file for at in map(position_of, module.walk()) if at}
    except (Error, RecursionError):
        return None
    blobs = {name: blob and sha256(blob).digest() for name, blob in writer.resources.items()}
    quoted = {file.text for file in files.values() if isinstance(file, SourceName)}
    return digest_of("module", _text_digest(text), blobs, sorted(map(_text_digest, quoted)))
