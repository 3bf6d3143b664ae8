"""Makes passes from a pipeline's text. A pass's options are the fields of its dataclass."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from inspect import getdoc
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from xdsl.passes import ModulePass

from irc.errors import Error, suggestion
from irc.syntax.pipeline import Option, PassCall, Word, parse_pipeline

Registry = Mapping[str, type[ModulePass]]


def build_passes(pipeline: str, registry: Registry) -> list[ModulePass]:
    """Every mistake in `pipeline` is found here, before any pass has run."""
    return [_build(call, registry) for call in parse_pipeline(pipeline)]


def usage_of(kind: type[ModulePass]) -> str:
    """How a pipeline calls the pass, such as `irc-tile{sizes=INT,...}`."""
    options = []
    for name, field in _fields_of(kind).items():
        option = f"{name}={field.type.placeholder}"
        options.append(option if field.required else f"[{option}]")
    return f"{kind.name}{{{' '.join(options)}}}" if options else kind.name


def summary_of(kind: type[ModulePass]) -> str:
    return (getdoc(kind) or "").partition("\n")[0]


def _build(call: PassCall, registry: Registry) -> ModulePass:
    name, position = call.name.text, call.name.position
    if name not in registry:
        raise Error(f"unknown pass '{name}'{suggestion(name, registry)}", position)
    kind, values = registry[name], dict[str, object]()
    known, usage = _fields_of(kind), f"; write {usage_of(kind)}"
    for option in call.options:
        key = option.name.text
        if key not in known:
            hint = suggestion(key, known) or usage
            raise Error(f"'{name}' has no option '{key}'{hint}", option.name.position)
        if key in values:
            raise Error(f"option '{key}' is given twice", option.name.position)
        values[key] = known[key].type.read(option)
    for key, field in known.items():
        if field.required and key not in values:
            raise Error(f"'{name}' needs the option '{key}'{usage}", position)
    try:
        return kind(**{known[key].attribute: value for key, value in values.items()})
    except (ValueError, Error) as error:
        reason = error.diagnostics[0].message if isinstance(error, Error) else error
        raise Error(f"bad option for '{name}': {reason}", position) from None


@dataclass(frozen=True)
class _OptionType:
    placeholder: str
    read: Callable[[Option], object]


@dataclass(frozen=True)
class _Field:
    attribute: str
    type: _OptionType
    required: bool


def _fields_of(kind: type[ModulePass]) -> dict[str, _Field]:
    hints = get_type_hints(kind)
    return {
        field.name.replace("_", "-"): _Field(
            field.name,
            _OPTION_TYPES.get(_without_none(hints[field.name]), _UNREADABLE),
            field.default is MISSING and field.default_factory is MISSING,
        )
        for field in fields(kind)
        if field.init
    }


def _without_none(hint: Any) -> Any:
    if get_origin(hint) in (Union, UnionType):
        return next(member for member in get_args(hint) if member is not NoneType)
    return hint


def _some(option: Option) -> tuple[Word, ...]:
    if not option.values:
        raise Error(f"option '{option.name.text}' needs a value", option.name.position)
    return option.values


def _one(option: Option) -> Word:
    first, *rest = _some(option)
    if rest:
        raise Error(f"option '{option.name.text}' takes one value", rest[0].position)
    return first


def _integer(word: Word) -> int:
    if not re.fullmatch(r"[+-]?[0-9]+", word.text):
        raise Error(f"expected an integer, got '{word.text}'", word.position)
    if len(word.text.lstrip("+-")) > 18:
        raise Error("this integer is too large", word.position)
    return int(word.text)


def _number(word: Word) -> float:
    try:
        return float(word.text)
    except ValueError:
        raise Error(f"expected a number, got '{word.text}'", word.position) from None


def _refuse(option: Option) -> object:
    raise Error(f"a pipeline's text cannot give option '{option.name.text}'", option.name.position)


def _boolean(word: Word) -> bool:
    if word.text not in ("true", "false", "1", "0"):
        raise Error(f"expected true or false, got '{word.text}'", word.position)
    return word.text in ("true", "1")


_UNREADABLE = _OptionType("?", _refuse)
_OPTION_TYPES: dict[object, _OptionType] = {
    int: _OptionType("INT", lambda option: _integer(_one(option))),
    float: _OptionType("FLOAT", lambda option: _number(_one(option))),
    str: _OptionType("NAME", lambda option: _one(option).text),
    bool: _OptionType("BOOL", lambda option: not option.values or _boolean(_one(option))),
    tuple[int, ...]: _OptionType("INT,...", lambda option: tuple(map(_integer, _some(option)))),
    tuple[float, ...]: _OptionType("FLOAT,...", lambda option: tuple(map(_number, _some(option)))),
    tuple[str, ...]: _OptionType("NAME,...", lambda option: tuple(w.text for w in _some(option))),
}
