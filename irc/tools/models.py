"""The commands' input when it is an ONNX model, and the flag that binds its dimensions."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from irc.errors import Error

if TYPE_CHECKING:
    from irc.frontends.onnx.graph import BoundModel


def add_dimension_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dim",
        metavar="NAME=SIZE",
        type=_dimension,
        action="append",
        default=[],
        help="the size of a symbolic dimension of an ONNX model; may be repeated",
    )


def _dimension(text: str) -> tuple[str, int]:
    if (match := re.fullmatch(r"(.+)=([0-9]{1,12})", text)) is None:
        raise ArgumentTypeError(f"expected a name and a size, such as batch=1, got {text!r}")
    return match[1], int(match[2])


def source_of(flags: Namespace, *, sketch: bool = False) -> Path | BoundModel:
    """The input's path, or for an ONNX model that model with the shapes that the flags give."""
    if "source" not in flags:
        flags.source = _read_source(flags, sketch)
    source: Path | BoundModel = flags.source
    return source


def cache_sources(flags: Namespace) -> Iterator[Path | BoundModel]:
    """What the input may be cached as. The first is found without reading a model."""
    if not flags.dim:
        yield flags.input
    if source_of(flags) is not flags.input:
        yield source_of(flags)


def _read_source(flags: Namespace, sketch: bool) -> Path | BoundModel:
    path: Path = flags.input
    if path.suffix.lower() != ".onnx":
        if flags.dim:
            raise Error(f"--dim binds the dimensions of an .onnx file, and '{path}' is not one")
        return path
    from irc.api.models import load_model
    from irc.tools.arrays import read_arguments

    sizes: dict[str, int] = {}
    for name, size in flags.dim:
        if sizes.setdefault(name, size) != size:
            raise Error(f"--dim gives {name!r} two sizes, {sizes[name]} and {size}")
    model = load_model(path, sketch=sketch)
    if model.is_static or getattr(flags, "inputs", None) is None:
        return model.bind_symbols(sizes)
    arrays = read_arguments([port.label for port in model.inputs], flags.inputs)
    return model.bind([array.shape for array in arrays], sizes)
