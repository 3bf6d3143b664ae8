"""Frozen records as JSON and back. Reading follows the type annotations, and runs no code."""

from __future__ import annotations

from dataclasses import fields, is_dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from irc.arrays import dtype_named
from irc.errors import Position

_hints = cache(get_type_hints)


def to_plain(value: Any) -> Any:
    """`value` for `json.dumps`. A position takes along the source line that it shows."""
    if isinstance(value, Position):
        value = replace(value, quoted=tuple(value.excerpt()))
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return list(map(to_plain, value))
    return value.name if isinstance(value, np.dtype) else value


def from_plain(kind: Any, plain: Any) -> Any:
    """The inverse of `to_plain`, for a value of type `kind`. A union must be `X | None`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if plain is None:
        return None
    if origin in (Union, UnionType):
        (only,) = set(arguments) - {NoneType}
        return from_plain(only, plain)
    if origin is tuple:
        kinds = arguments[:1] * len(plain) if arguments[-1] is ... else arguments
        return tuple(from_plain(*pair) for pair in zip(kinds, plain, strict=True))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{key: from_plain(_hints(kind)[key], each) for key, each in plain.items()})
    return dtype_named(plain) if origin is np.dtype else plain
