"""The `{-# ... #-}` block that holds the data of `dense_resource` constants.

It can take hundreds of megabytes, so it is cut out of the text before the lexer runs.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from irc.dialects.elements import Blob
from irc.errors import Error, Position, SourceName
from irc.syntax.literals import name_text, string_of

_OPEN, _CLOSE = "{-#", "#-}"
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
# The groups are atomic because early Python 3.11 keeps what a failed turn of `(?:...)*+` consumed.
_CODE = re.compile(rf'(?>[^"/]++|/(?!/)|{_STRING})*+')
_BLANK = re.compile(r"(?>\s+|//[^\n]*)*+")
_KEY = re.compile(rf"[A-Za-z_][\w$.-]*|{_STRING}")
_SECTIONS = ("dialect_resources", "external_resources")
_ALIGNMENT_BYTES = 4


def split_resources(text: str, name: str, first_line: int) -> tuple[str, dict[str, Blob]]:
    """The text without its resource blocks, and their blobs. No other line changes its number."""
    blobs: dict[str, Blob] = {}
    start = text.find(_OPEN)
    while start >= 0:
        if _CODE.fullmatch(text, text.rfind("\n", 0, start) + 1, start):
            block = _Block(text, start, name, first_line, blobs)
            block.read()
            text = text[:start] + "\n" * text.count("\n", start, block.at) + text[block.at :]
        start = text.find(_OPEN, start + 1)
    return text, blobs


def resources_text(blobs: Mapping[str, Blob]) -> str:
    entries = ",\n".join(
        f'      {name_text(name)}: "0x'
        f'{blob.alignment.to_bytes(_ALIGNMENT_BYTES, "little").hex().upper()}{blob.hex().upper()}"'
        for name, blob in blobs.items()
    )
    return f"{_OPEN}\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n{_CLOSE}"


class _Block:
    """Reads nested `key: { ... }` lists. Only `builtin`'s entries are kept."""

    def __init__(self, text: str, at: int, name: str, first_line: int, blobs: dict[str, Blob]):
        self.text, self.at, self.name, self.first_line = text, at, name, first_line
        self.blobs = blobs

    def read(self) -> None:
        self._entries(_OPEN, _CLOSE, self._section)

    def _section(self, section: str) -> None:
        if section not in _SECTIONS:
            raise self._error(f"expected '{_SECTIONS[0]}' or '{_SECTIONS[1]}', found '{section}'")

        def dialect(name: str) -> None:
            is_builtin = (section, name) == (_SECTIONS[0], "builtin")
            self._entries("{", "}", self._blob if is_builtin else lambda _: self._word("a value"))

        self._entries("{", "}", dialect)

    def _blob(self, name: str) -> None:
        self._expect('"0x')
        end = self.text.find('"', self.at)
        if end < 0:
            raise self._error(f"the file ends inside the data of the resource '{name}'")
        split = self.at + 2 * _ALIGNMENT_BYTES
        try:
            alignment = int.from_bytes(bytes.fromhex(self.text[self.at : split]), "little")
            data = bytes.fromhex(self.text[split:end])
        except ValueError:
            raise self._error(
                f"expected the resource '{name}' to be pairs of hexadecimal digits: "
                f"{_ALIGNMENT_BYTES} bytes of alignment, then the data"
            ) from None
        if alignment.bit_count() != 1:
            raise self._error(f"the alignment of '{name}' must be a power of two, got {alignment}")
        if name in self.blobs:
            raise self._error(f"the resource '{name}' is defined twice")
        self.blobs[name], self.at = Blob.of(data, name, alignment), end + 1

    def _entries(self, opener: str, closer: str, entry: Callable[[str], object]) -> None:
        self._expect(opener)
        while not self._accept(closer):
            key = self._word("a name")
            self._expect(":")
            entry(key)
            if not self._accept(","):
                self._expect(closer)
                break

    def _word(self, what: str) -> str:
        self._accept("")
        if (found := _KEY.match(self.text, self.at)) is None:
            raise self._error(f"expected {what} in the resource block, found {self._found()}")
        try:
            word = string_of(found[0]) if found[0][0] == '"' else found[0]
        except ValueError as error:
            raise self._error(str(error)) from None
        self.at = found.end()
        return word

    def _accept(self, word: str) -> bool:
        blank = _BLANK.match(self.text, self.at)
        self.at = blank.end() if blank else self.at
        found = self.text.startswith(word, self.at)
        self.at += len(word) * found
        return found

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            raise self._error(f"expected '{word}' in the resource block, found {self._found()}")

    def _found(self) -> str:
        return f"'{self.text[self.at]}'" if self.at < len(self.text) else "the end of the file"

    def _error(self, message: str) -> Error:
        line = self.first_line + self.text.count("\n", 0, self.at)
        file = SourceName.of(self.name, "\n" * (self.first_line - 1) + self.text)
        return Error(message, Position(file, line, self.at - self.text.rfind("\n", 0, self.at)))
