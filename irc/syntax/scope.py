"""The values that names stand for, while a file is read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from lark import Token
from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute, Block, SSAValue

from irc.errors import Error, note, suggestion
from irc.syntax.tokens import Source
from irc.wording import counted


def without_suffix(name: str) -> str:
    """Drops the `.1` or `.2` that tells namesakes apart."""
    return re.sub(r"(?<=.)(\.[0-9]+)+$", "", name) if "." in name else name


class _Definition(NamedTuple):
    token: Token
    values: Sequence[SSAValue]


class _EarlyUse(NamedTuple):
    token: Token
    type: Attribute | None
    placeholder: SSAValue


class Scope:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._visible: dict[str, _Definition] = {}
        self._early: dict[str, list[_EarlyUse]] = {}
        self._regions: list[tuple[int, bool]] = []
        self._unordered = 0

    def open(self, is_unordered: bool) -> None:
        """In an unordered region, such as one of many blocks, a use may precede its definition."""
        self._regions.append((len(self._visible), is_unordered))
        self._unordered += is_unordered

    def close(self) -> None:
        count, is_unordered = self._regions.pop()
        self._unordered -= is_unordered
        if self._early and not self._unordered:
            raise self._undefined(next(iter(self._early.values()))[0].token)
        while len(self._visible) > count:
            self._visible.popitem()

    def define(self, token: Token, values: Sequence[SSAValue]) -> None:
        name = token.value
        if "#" in name:
            raise self._source.error(token, f"expected a name without '#', found '{name}'")
        if name in self._visible:
            first = note(
                "it is first defined here", self._source.position(self._visible[name].token)
            )
            raise self._source.error(token, f"{name} is already defined", first)
        self._visible[name] = _Definition(token, values)
        if not name[1].isdigit():
            for value in values:
                # xDSL strips one numeric suffix from a hint, so it is given one to strip.
                value.name_hint = f"{without_suffix(name[1:])}_0"
        for use in self._early.pop(name, ()):
            use.placeholder.replace_all_uses_with(self.use(use.token, use.type))

    def use(self, token: Token, type: Attribute | None) -> SSAValue:
        """The value that `token` names, which must have `type` if one is given."""
        name, _, number = token.value.partition("#")
        if (definition := self._visible.get(name)) is None:
            if not self._unordered:
                raise self._undefined(token)
            (placeholder,) = Block(arg_types=[type or NoneType()]).args
            self._early.setdefault(name, []).append(_EarlyUse(token, type, placeholder))
            return placeholder
        if len(number) > 9 or int(number or 0) >= len(definition.values):
            message = (
                f"{name} names {counted(len(definition.values), 'result')}, so there is no {token}"
            )
            raise self._source.error(token, message)
        value = definition.values[int(number or 0)]
        if type is not None and value.type is not type and value.type != type:
            defined = note("it is defined here", self._source.position(definition.token))
            message = f"{token} is used as {type}, but its type is {value.type}"
            raise self._source.error(token, message, defined)
        return value

    def _undefined(self, token: Token) -> Error:
        name = token.value.partition("#")[0]
        hint = suggestion(name, self._visible)
        if name.partition("-")[0] in self._visible:
            hint = "; a name may hold '-', so put a space before a minus sign"
        return self._source.error(token, f"{name} is not defined{hint}")
