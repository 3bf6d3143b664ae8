"""Reading and printing IR."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from irc.analysis.verify import verify
from irc.api.models import is_bound_model, is_onnx, load_model
from irc.errors import Error
from irc.frontends.xdsl import adopt, printable
from irc.syntax import parser, printer
from irc.syntax.source import read_source

if TYPE_CHECKING:
    from onnx import ModelProto

    from irc.frontends.onnx.graph import BoundModel

Source: TypeAlias = "str | os.PathLike[str] | ModuleOp | ModelProto | BoundModel"

_FILE_NAME = re.compile(r"(?!\s*//\s)[^\n{}]*\.(mlir|onnx)", re.IGNORECASE)


def parse(text: str, name: str = "<string>") -> ModuleOp:
    """Reads and verifies IR. Locations and errors call the text `name`."""
    expect("text", text, str, "a str")
    if len(text) < 4096 and (_FILE_NAME.fullmatch(text) or os.path.isfile(text)):  # noqa: PTH113
        raise Error(f"expected IR text, got the file name {text!r}; irc.compile takes a Path")
    return parse_verified(text, name)


def to_text(module: Operation, *, generic: bool = False, locations: bool = False) -> str:
    """Text that parses back to the same module, in MLIR's generic form if asked."""
    expect("module", module, Operation, "a ModuleOp")
    with printable(module) as copy:
        return printer.to_text(copy, generic=generic, locations=locations)


def module_of(source: Source) -> ModuleOp:
    """A verified module that the caller is free to change."""
    if isinstance(source, ModuleOp):
        module = source.clone()
        adopt(module)
        verify(module)
        return module
    if is_onnx(source) or is_bound_model(source):
        bound: Any = load_model(source).bind_symbols({}) if is_onnx(source) else source
        from irc.frontends.onnx import import_model

        return import_model(bound)
    if isinstance(source, os.PathLike):
        path = Path(source)
        return parse_verified(read_source(path), str(path))
    expect("source", source, str, "IR text, a Path, a ModuleOp or an onnx.ModelProto")
    return parse(str(source))


def parse_verified(text: str, name: str, first_line: int = 1) -> ModuleOp:
    module = parser.parse(text, name, first_line)
    verify(module)
    return module


def expect(name: str, value: object, kind: type, description: str) -> None:
    if not isinstance(value, kind):
        raise Error(f"{name} must be {description}, got {type(value).__name__}")
