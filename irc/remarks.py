"""What passes did or declined to do, for whoever is listening."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from irc.errors import Diagnostic, Error, Position

Listener = Callable[[list[Diagnostic]], None]
"""Called with a remark and then its notes."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def is_heard() -> bool:
    return _listener.get() is not None


def remark(message: str, position: Position | None, notes: Iterable[Diagnostic] = ()) -> None:
    if (listener := _listener.get()) is not None:
        listener([Diagnostic(message, position, "remark"), *notes])


def declined(refusal: Error) -> None:
    """Reports a transform's refusal, which is no error when nobody asked for the transform."""
    first, *notes = refusal.diagnostics
    remark(first.message, first.position, notes)


class declining:
    """A context in which a refusal ends the block, and becomes a remark."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, Error):
            declined(error)
        return isinstance(error, Error)
