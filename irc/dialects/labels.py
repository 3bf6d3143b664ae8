"""The names that a model gave its inputs and outputs, which any text may be.

func.func @main(%0: tensor<8xi64> {irc.label = "ids"}) -> (tensor<8xf32> {irc.label = "score"})
"""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr

_KEY = "irc.label"

Entries = ArrayAttr[DictionaryAttr] | None
"""A function's `arg_attrs` or `res_attrs`."""


def labelled(labels: Iterable[str]) -> Entries:
    entries = [DictionaryAttr({_KEY: StringAttr(label)}) for label in labels]
    return ArrayAttr(entries) if entries else None


def label_at(entries: Entries, number: int) -> str | None:
    label = entries.data[number].data.get(_KEY) if entries and number < len(entries) else None
    return label.data if isinstance(label, StringAttr) else None
