"""The data that a model keeps in files beside it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from irc.frontends.onnx.problems import NoData, Problem


class ExternalData:
    def __init__(self, model: Path | None) -> None:
        """`model` is the model's file, if it came from one."""
        self._model, self.is_used = model, False

    def read(self, entries: Mapping[str, object], size: int) -> bytes:
        """The `size` bytes that a tensor's `external_data` points to."""
        self.is_used, location = True, entries.get("location", "")
        path = self._file(location)
        offset, length = _count(entries, "offset", 0), _count(entries, "length", size)
        if length != size:
            raise Problem(f"its shape takes {size} bytes, but its external length is {length}")
        try:
            available = path.stat().st_size
            if not path.is_file():
                raise Problem(f"its external data {location!r} is not a regular file")
            if available < offset + length:
                wanted = f"{length} bytes at offset {offset}"
                raise Problem(f"its data is {wanted} of {location!r}, which has only {available}")
            with path.open("rb") as stream:
                stream.seek(offset)
                return stream.read(length)
        except OSError as error:
            kind = NoData if isinstance(error, FileNotFoundError) else Problem
            raise kind(f"cannot read its external data {location!r}: {error.strerror}") from None

    def _file(self, location: object) -> Path:
        if self._model is None:
            advice = "pass the Path of the model's file, or load it with its external data"
            raise Problem(f"its data is in the file {location!r}; {advice}")
        if not isinstance(location, str) or not location or "\0" in location:
            raise Problem(f"its external data has the location {location!r}, which names no file")
        relative = Path(os.path.normpath(location.replace("\\", "/")))  # As saved on Windows.
        path = _resolved(self._model.parent / relative)
        # A download cache links the model and its data into one folder of blobs.
        folders = _resolved(self._model.parent), _resolved(self._model).parent
        climbs = relative.is_absolute() or ".." in relative.parts
        if climbs or not any(map(path.is_relative_to, folders)):
            raise Problem(f"its external data {location!r} is outside the model's folder")
        return path


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises RuntimeError on a loop of links.


def _count(entries: Mapping[str, object], key: str, default: int) -> int:
    text = str(entries.get(key, default))
    if not re.fullmatch("[0-9]{1,19}", text):
        raise Problem(f"its external {key} must be a number of bytes, got {text!r}")
    return int(text)
