"""Text to xDSL ops."""

from __future__ import annotations

import gc

from xdsl.dialects.builtin import ModuleOp

from irc.syntax.forms import FORMS
from irc.syntax.reader import Reader
from irc.syntax.source import normalize
from irc.syntax.tokens import Source


def parse(text: str, name: str = "<string>", first_line: int = 1) -> ModuleOp:
    """The module in `text`, or a new one around its ops. It is not verified.

    Locations name the file `name`, in which `text` starts at `first_line`.
    """
    # Parsing frees next to nothing, and the collector's passes would double its time.
    if was_collecting := gc.isenabled():
        gc.disable()  # Only by the thread that will turn it on again.
    try:
        file = Source(normalize(text), name, first_line).tokens()
        return Reader(file, FORMS).file(file)
    finally:
        if was_collecting:
            gc.enable()
