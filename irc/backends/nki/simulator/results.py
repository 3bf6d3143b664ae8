"""Where the results of the legacy API's instructions go.

An instruction there returns its result. If that is at once assigned to a tensor, or added to one,
the instruction writes there. Any other result gets a tile of its own as soon as it is returned.
A file's syntax tree is rewritten to tell the two apart.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from irc.backends.nki.simulator.dtypes import DType
from irc.backends.nki.simulator.layouts import Shape
from irc.backends.nki.simulator.storage import Memory

_SETTLE, _TARGET = "__nki_settle__", "__nki_target__"


@dataclass(frozen=True)
class Result:
    """An instruction that has not been told where to write."""

    shape: Shape
    dtype: DType
    memory: Memory | None
    """Where it must write, if it cannot write anywhere on chip."""
    write: Callable[..., None]
    is_product: bool = False


@dataclass(frozen=True)
class _Container:
    """A list, say, whose items are tiles and not places in one."""

    items: Any
    settle: Callable[[Any], Any]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = self.settle(value)


def hooks(settle: Callable[[Any], Any], tensors: tuple[type, ...]) -> dict[str, object]:
    """The builtins that a rewritten file calls. `settle` gives a result its own tile."""
    return {
        _SETTLE: settle,
        _TARGET: lambda value: value if isinstance(value, tensors) else _Container(value, settle),
    }


def route_results(tree: ast.Module) -> ast.Module:
    _Router().visit(tree)
    return ast.fix_missing_locations(tree)


class _Router(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return _through(_SETTLE, node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        value = node.value
        self.generic_visit(node)
        match node.targets, value:
            case [ast.Subscript() as target], ast.Call():
                target.value, node.value = _through(_TARGET, target.value), value
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        value = node.value
        self.generic_visit(node)
        if isinstance(value, ast.Call):
            node.value = value
        return node


def _through(hook: str, node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), [node], []), node)
