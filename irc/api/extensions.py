"""Other people's dialects and passes: from `--load`, and from `xdsl.universe` entry points."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from inspect import isabstract
from pathlib import Path
from typing import Any, TypeVar

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Attribute, Data, Dialect, Operation, ParametrizedAttribute
from xdsl.parser import Parser
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import DiagnosticException, ParseError

from irc.dialects.building import error_at
from irc.dialects.upstream.attributes import VerbatimAttr
from irc.errors import Error, suggestion
from irc.frontends.xdsl import recast
from irc.passes.manager import is_foreign, outside_error
from irc.passes.registry import PASSES

T = TypeVar("T")
PassFactory = Callable[[], type[ModulePass]]

_STOCK_PASSES = ("cse", "dce")
"""Those of xDSL's passes that go by traits. The rest look for xDSL's own op classes."""


class Extensions(Mapping[str, type[ModulePass]]):
    """Every pass by its name, and the dialects that irc does not define.

    Installed packages are asked only about a name that nobody else knows.
    """

    def __init__(self, sources: Iterable[str] = ()) -> None:
        """Each source is the name of a module, or a `.py` file."""
        self._dialects: dict[str, Callable[[], Dialect]] = {}
        self._passes: dict[str, PassFactory] = {}
        for source in sources:
            self._load(source)

    def __getitem__(self, name: str) -> type[ModulePass]:
        return PASSES.get(name) or (self._passes.get(name) or self._installed_passes[name])()

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*PASSES, *self._passes, *self._installed_passes]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @cached_property
    def context(self) -> Context:
        """What an outside pass expects to be given: one that can load any dialect."""
        context = Context(allow_unregistered=True)
        for name, factory in (get_all_dialects() | self._all_dialects).items():
            context.register_dialect(name, factory)
        return context

    def realize(self, module: ModuleOp) -> None:
        """Gives their own classes to the ops, types and attributes that the parser kept as text."""
        if not self._dialects and not any(isinstance(op, UnregisteredOp) for op in module.walk()):
            return
        if not self._all_dialects:
            return
        for op in list(module.walk()):
            try:
                self._realize(op)
            except (ParseError, DiagnosticException) as problem:
                reason = problem.msg if isinstance(problem, ParseError) else str(problem)
                raise error_at(op, " ".join(reason.split())) from None

    def _realize(self, op: Operation) -> None:
        arguments = [value for region in op.regions for b in region.blocks for value in b.args]
        for value in (*op.results, *arguments):
            if (type := self._attribute(value.type)) is not value.type:
                Rewriter.replace_value_with_new_type(value, type)
        for entries in (op.properties, op.attributes):
            entries.update({key: self._attribute(value) for key, value in entries.items()})
        if not isinstance(op, UnregisteredOp):
            return
        name = op.op_name.data
        if (dialect := name.partition(".")[0]) not in self._all_dialects:
            return
        kinds = {kind.name: kind for kind in self._dialect(dialect).operations}
        if name not in kinds:
            raise error_at(op, f"unknown op '{name}'{suggestion(name, kinds)}")
        attributes = {key: value for key, value in op.attributes.items() if key != "op_name__"}
        properties = {key: self._parsed(value) for key, value in op.properties.items()}
        recast(op, kinds[name], properties, {k: self._parsed(v) for k, v in attributes.items()})

    def _attribute(self, attribute: Attribute) -> Attribute:
        texts = " ".join(_texts_in(attribute))
        is_theirs = not self._all_dialects.keys().isdisjoint(re.findall(r"[#!](\w+)", texts))
        return self._parsed(attribute) if is_theirs else attribute

    def _parsed(self, attribute: Attribute) -> Attribute:
        if not any(_texts_in(attribute)):
            return attribute
        return Parser(self.context, str(attribute)).parse_attribute()

    def _dialect(self, name: str) -> Dialect:
        if self.context.get_optional_dialect(name) is None:
            self.context.load_registered_dialect(name)
        return self.context.get_dialect(name)

    def _load(self, source: str) -> None:
        """Takes every dialect, pass and `Universe` among the source's public names."""
        from xdsl.universe import Universe

        from irc.syntax.registry import OPS

        names = _names_in(source)
        dialects: dict[str, Callable[[], Dialect]] = {}
        passes: dict[str, PassFactory] = {}
        for found in (value for name, value in names.items() if not name.startswith("_")):
            if isinstance(found, Universe):
                dialects |= found.all_dialects
                passes |= found.all_passes
            elif isinstance(found, Dialect):
                dialects[found.name] = _giving(found)
            elif _is_outside_pass(found):
                passes[found.name] = _giving(found)
        for name in {name.partition(".")[0] for name in OPS}:
            dialects.pop(name, None)  # A source may import these, but irc keeps its own.
        if not dialects and not passes:
            raise Error(f"cannot load '{source}': it has no xDSL dialect, pass or Universe")
        if taken := sorted(passes.keys() & PASSES.keys()):
            raise Error(f"cannot load '{source}': irc has a pass named '{taken[0]}' already")
        self._dialects |= dialects
        self._passes |= passes

    @cached_property
    def _all_dialects(self) -> dict[str, Callable[[], Dialect]]:
        installed = (pair for each in self._universes for pair in each.all_dialects.items())
        return dict(installed) | self._dialects

    @cached_property
    def _installed_passes(self) -> dict[str, PassFactory]:
        from xdsl.transforms import get_all_passes

        stock = get_all_passes()
        installed = (pair for each in self._universes for pair in each.all_passes.items())
        return {name: stock[name] for name in _STOCK_PASSES} | dict(installed)

    @cached_property
    def _universes(self) -> list[Any]:
        from importlib.metadata import entry_points

        universes = []
        for entry in entry_points(group="xdsl.universe"):
            if entry.module.partition(".")[0] not in ("irc", "xdsl"):
                try:
                    universes.append(entry.load())
                except Exception as error:  # The input may have no need of that package.
                    warnings.warn(f"cannot load '{entry.value}': {error}", stacklevel=1)
        return universes


def _names_in(source: str) -> dict[str, Any]:
    try:
        if not source.endswith(".py"):
            return vars(import_module(source))
        # Dataclasses and IRDL look a class's annotations up through `sys.modules`.
        spec = spec_from_file_location(f"_irc_loaded_{Path(source).stem}", source)
        assert spec is not None and spec.loader is not None
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
    except Exception as error:
        raise outside_error(f"cannot load '{source}'", error) from error
    return vars(module)


def _is_outside_pass(found: Any) -> bool:
    is_pass = isinstance(found, type) and issubclass(found, ModulePass)
    return is_pass and hasattr(found, "name") and not isabstract(found) and is_foreign(found)


def _giving(value: T) -> Callable[[], T]:
    return lambda: value


def _texts_in(part: object) -> Iterator[str]:
    """What the parser left unread in an attribute, at any depth."""
    match part:
        case VerbatimAttr():
            yield part.data
        case ParametrizedAttribute():
            yield from _texts_in(part.parameters)
        case Data():
            yield from _texts_in(part.data)
        case Mapping():
            yield from _texts_in(tuple(part.values()))
        case tuple():
            yield from (text for each in part for text in _texts_in(each))
