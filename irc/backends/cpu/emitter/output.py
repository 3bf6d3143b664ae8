"""The LLVM module as it grows. Code goes into functions whose buffers are `noalias` parameters."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from xdsl.ir import Operation, SSAValue

from irc.backends.arena import Arena
from irc.backends.cpu.emitter.llvm import I32, POINTER, Function, Value, identifier
from irc.dialects.building import position_of
from irc.errors import Diagnostic
from irc.targets.cpu import Cpu

Values = dict[Any, Any]
"""A `Value`, or the registers of a vector, for each key."""


class Output:
    def __init__(self, cpu: Cpu) -> None:
        self.cpu = cpu
        self.failures: dict[Diagnostic, int] = {}
        self._declarations: dict[str, str] = {}
        self._definitions: list[str] = []

    def text(self) -> str:
        bits = self.cpu.vector_bits
        widths = f'"min-legal-vector-width"="{bits}" "prefer-vector-width"="{bits}"'
        attributes = f'attributes #0 = {{ nounwind "no-builtins" {widths} }}\n'
        return "\n\n".join([*self._definitions, "\n".join(self._declarations.values()), attributes])

    def failure(self, op: Operation, message: str) -> int:
        """The status that reports `message` at `op`."""
        failure = Diagnostic(message, position_of(op))
        return self.failures.setdefault(failure, len(self.failures) + 1)

    def new_function(self) -> Function:
        return Function(self.cpu, self._declarations)

    def new_symbol(self, name: str) -> str:
        """The number keeps it apart from every other symbol, whatever the user's name is."""
        return f"@irc.{identifier(name)}.{len(self._definitions)}"

    def define(self, function: Function, header: str) -> None:
        self._definitions.append(function.text(f"define {header} #0"))

    def call_new(
        self,
        caller: Function,
        name: str,
        given: Values,
        fill: Callable[[Function, Values], None],
        inlined: bool = False,
    ) -> Value:
        """Defines a function that takes `given` and that `fill` writes. Calls it for its status.

        No two pointers in `given` may lead to the same memory, unless it is only read.
        LLVM optimises a function that is `inlined` twice.
        """
        f, arguments = self.new_function(), flatten(given)
        hints = [_hint(key) for key, value in given.items() for _ in flatten({key: value})]
        parameters = [
            Value(argument.type, f"%{f.name(hint)}")
            for argument, hint in zip(arguments, hints, strict=True)
        ]
        fill(f, rebuild(given, parameters))
        f.do("ret i32 0")
        declared = (f"ptr noalias {p.text}" if p.type == POINTER else str(p) for p in parameters)
        symbol = self.new_symbol(name)
        self.define(
            f, f"internal i32 {symbol}({', '.join(declared)}){'' if inlined else ' noinline'}"
        )
        return caller.let(I32, f"call i32 {symbol}({', '.join(map(str, arguments))})", "status")


class Pointers:
    """The addresses of some places in an arena, for a function that `call_new` defines.

    Places that overlap, being used at different times, are reached from one parameter.
    """

    def __init__(self, arena: Arena, keys: Iterable[Hashable]) -> None:
        self._starts = {key: arena.places[key].start for key in keys}
        self._leaders = arena.leaders(self._starts)

    def passed(self, caller: Function, base: Value) -> Values:
        leaders = (key for key in self._starts if self._leaders[key] is key)
        return {key: caller.offset(base, self._starts[key]) for key in leaders}

    def derived(self, f: Function, values: Values) -> Values:
        starts = self._starts
        return {
            key: f.offset(values[leader], starts[key] - starts[leader])
            for key, leader in self._leaders.items()
        }


def flatten(values: Values) -> list[Value]:
    """The scalars and registers in `values`."""
    rows = (row for v in values.values() for row in ([[v]] if isinstance(v, Value) else v))
    return [value for row in rows for value in row]


def rebuild(like: Values, values: Sequence[Value]) -> Values:
    """The inverse of `flatten`."""
    rest = iter(values)
    return {
        key: next(rest) if isinstance(old, Value) else [[next(rest) for _ in row] for row in old]
        for key, old in like.items()
    }


def _hint(key: object) -> str | None:
    return key.name_hint if isinstance(key, SSAValue) else key if isinstance(key, str) else None
