"""The tuning database: what has been found best for each kernel on each machine, in a JSON file."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from irc.errors import Error, Position, SourceName
from irc.files import make_folders, write_file
from irc.syntax.source import read_source

FORMAT, VERSION = "irc tuning database", 1

Entry = Mapping[str, Any]
"""It has `choices`, labels by knob, or the text of a `schedule`. The rest is for people."""


@dataclass(frozen=True)
class Database:
    targets: Mapping[str, Mapping[str, Entry]] = field(default_factory=dict)
    """By machine, and then by the key of a kernel or of a whole program."""
    name: str = field(default="<tuning>", repr=False)

    @staticmethod
    def load(path: Path) -> Database:
        return Database(_document_in(path)["targets"], str(path))

    def choices(self, machine: str) -> dict[str, Mapping[str, str]]:
        return {key: e.get("choices", {}) for key, e in self.targets.get(machine, {}).items()}

    def schedule(self, machine: str, program: str) -> str | None:
        text: str | None = self.targets.get(machine, {}).get(program, {}).get("schedule")
        return text


def check_writable(path: Path) -> None:
    """Raises unless `update` would find a database there, or nothing."""
    if path.exists():
        _document_in(path)
    elif path.parent.exists() and not os.access(path.parent, os.W_OK | os.X_OK):
        raise Error(f"cannot write '{path}': its folder is not writable")


def update(path: Path, machine: str, entries: Mapping[str, Entry]) -> None:
    """Replaces these entries and keeps all else, whoever else is writing."""
    make_folders([path.parent])
    with _locked(path.parent):
        empty: dict[str, Any] = {"format": FORMAT, "version": VERSION, "targets": {}}
        document = _document_in(path) if path.exists() else empty
        document["targets"].setdefault(machine, {}).update(entries)
        write_file(path, json.dumps(document, indent=1) + "\n")


def _document_in(path: Path) -> dict[str, Any]:
    source = SourceName.of(str(path), read_source(path))
    try:
        document = json.loads(source.text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        position = Position(source, error.lineno, error.colno)
        raise Error(f"this tuning database is damaged: {error.msg}", position) from None
    except (ValueError, RecursionError) as error:
        raise Error(f"the tuning database '{path}' is damaged: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise Error(f"'{path}' is not a tuning database of irc's")
    if type(version := document.get("version")) is int and version > VERSION:
        raise Error(f"'{path}' is in format {version}, and this irc reads {VERSION}; upgrade irc")
    if fault := ("its version is no number" if version != VERSION else _fault_in(document)):
        raise Error(f"the tuning database '{path}' is damaged: {fault}")
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has a key twice")
    return found


def _fault_in(document: Mapping[str, Any]) -> str | None:
    targets = document.get("targets")
    if not isinstance(targets, dict) or not all(isinstance(t, dict) for t in targets.values()):
        return "expected `targets` to hold an object for each machine"
    for key, entry in (pair for entries in targets.values() for pair in entries.items()):
        match entry:
            case {"schedule": str(), **rest} if "choices" not in rest:
                continue
            case {"choices": dict(labels), **rest} if "schedule" not in rest:
                if all(isinstance(label, str) for label in labels.values()):
                    continue
        return f"expected the entry {key!r} to have a schedule or choices, as text"
    return None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The file is replaced, so the lock is on its folder."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise Error(f"cannot open '{folder}': {error.strerror}") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
