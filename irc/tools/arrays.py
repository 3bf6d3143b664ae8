"""A kernel's arguments and results as named arrays: loaded and saved."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np

from irc.arrays import Array
from irc.backends.signature import Parameter
from irc.errors import Error
from irc.files import read_file


def load_arguments(parameters: Sequence[Parameter], path: Path) -> list[Array]:
    arrays = read_arguments([parameter.label for parameter in parameters], path)
    return [_fitted(*pair, path) for pair in zip(arrays, parameters, strict=True)]


def read_arguments(labels: Sequence[str | None], path: Path) -> list[Array]:
    """An array for each label. Other arrays are passed over, so results may lie among them."""
    data = _content_of(path)
    if not data.startswith(b"PK"):
        raise Error(f"'{path}' is not an .npz file; write one with numpy.savez(path, arg0=...)")
    try:
        with np.load(BytesIO(data), allow_pickle=False) as archive:
            present = list(archive.files)
            names = _names_in(present, labels)
            arrays = {name: np.asarray(archive[name]) for name in names if name in present}
    except Exception as error:  # zipfile, zlib and NumPy each have their own ways to refuse.
        raise Error(f"cannot read '{path}': {error}") from None
    for name in names:
        if name not in present:
            raise Error(f"'{path}' has no array '{name}'; it has {', '.join(present) or 'none'}")
    numbered = "(arg|arr_)[0-9]+" if "arr_0" in names else "arg[0-9]+"
    for name in present:
        if re.fullmatch(numbered, name) and name not in names:
            raise Error(f"'{path}' has an array '{name}', but the function has no such argument")
    return [arrays[name] for name in names]


def _names_in(present: Sequence[str], labels: Sequence[str | None]) -> list[str]:
    """`arg0` and so on, a model's names, or NumPy's own `arr_0`: whichever the file has most of."""
    numbered, unnamed = ([f"{stem}{n}" for n in range(len(labels))] for stem in ("arg", "arr_"))
    given = [label or name for label, name in zip(labels, numbered, strict=True)]
    return max(numbered, given, unnamed, key=lambda names: sum(name in present for name in names))


def _content_of(path: Path) -> bytes:
    """A model's shapes and its arguments come from one file, and a pipe can be read only once."""
    return read_file(path) if path.is_file() else _read_once(path)


_read_once = cache(read_file)


def to_npz(arrays: Mapping[str, Array]) -> bytes:
    stream = BytesIO()
    np.savez(stream, allow_pickle=False, **arrays)
    return stream.getvalue()


def _fitted(array: Array, parameter: Parameter, path: Path) -> Array:
    if array.dtype == np.dtype("V2") and parameter.dtype.name == "bfloat16":
        array = array.view(parameter.dtype)  # The format has no name for it, only its size.
    # `numpy.savez(path, arg0=3)` stores 64 bits, so the kernel is left to judge a scalar's value.
    is_number = parameter.kind == "scalar" and array.dtype.kind in "biuf"
    fits = array.ndim == len(parameter.shape) and all(
        wanted in (None, size) for wanted, size in zip(parameter.shape, array.shape, strict=True)
    )
    if not fits or not (is_number or array.dtype.name == parameter.dtype.name):
        raise Error(
            f"{parameter.title()} in '{path}': expected {parameter.dtype.name} with shape "
            f"{str(parameter.shape).replace('None', '?')}, "
            f"got {array.dtype.name} with shape {array.shape}"
        )
    return array if is_number else np.asarray(array, parameter.dtype, order="C")
