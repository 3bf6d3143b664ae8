"""Writing LLVM IR as text. An unrolled tile is thousands of instructions, so this stays light."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xdsl.dialects import builtin
from xdsl.ir import Attribute

from irc.dialects.elements import INDEX, Array, dtype_of
from irc.targets.cpu import Cpu

_FLOATS: dict[Attribute, str] = {
    builtin.f16: "half",
    builtin.bf16: "i16",  # LLVM's own bfloat needs library calls that are not always there.
    builtin.f32: "float",
    builtin.f64: "double",
    INDEX: "i64",
}
_SUFFIXES = {"half": "f16", "float": "f32", "double": "f64", "ptr": "p0"}


class Type(NamedTuple):
    """A scalar type, or with `lanes` a vector of it."""

    element: str
    lanes: int | None = None

    def of(self, element: str) -> Type:
        """The same shape with another element."""
        return Type(element, self.lanes)

    @property
    def suffix(self) -> str:
        """The type as it is spelled in the name of an intrinsic."""
        return (f"v{self.lanes}" if self.lanes else "") + _SUFFIXES.get(self.element, self.element)

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element


class Value(NamedTuple):
    type: Type
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


I1, I32, I64, POINTER, VOID = map(Type, ("i1", "i32", "i64", "ptr", "void"))


def type_of(element: Attribute, lanes: int | None = None) -> Type:
    return Type(_FLOATS.get(element) or str(element), lanes)


def literal(type: Type, text: object) -> Value:
    """A constant, in every lane if `type` is a vector."""
    return Value(type, f"splat ({type.element} {text})" if type.lanes else str(text))


def literals(element: str, lanes: Sequence[object]) -> Value:
    return Value(Type(element, len(lanes)), f"<{', '.join(f'{element} {n}' for n in lanes)}>")


def number(value: Array, element: Attribute, lanes: int | None = None) -> Value:
    """A constant of one of irc's element types."""
    type = type_of(element, lanes)
    if type.element == "half":
        return literal(type, f"0xH{int(value.view('uint16')):04X}")
    if type.element in ("float", "double"):
        return literal(type, f"0x{int(value.astype('float64').view('uint64')):016X}")
    return literal(type, int(value.view(f"int{8 * dtype_of(element).itemsize}")))


@lru_cache(maxsize=1024)
def identifier(name: str) -> str:
    """`name` with all that LLVM would not take in a bare identifier replaced."""
    return re.sub(r"[^\w.]|^(?=\d)", "_", name[:64], flags=re.ASCII)


class Function:
    """The text of one function. `declarations` is shared with the rest of the module."""

    def __init__(self, cpu: Cpu, declarations: dict[str, str]) -> None:
        self.cpu, self.declarations = cpu, declarations
        self.block = "entry"
        self._allocas: list[str] = []
        self._lines: list[str] = []
        self._addresses: dict[str, Value] = {}
        """Those that the present block has computed."""
        self._counts: Counter[str] = Counter()

    def name(self, hint: str | None = None) -> str:
        """A new name for a value or a block."""
        stem = identifier(hint or "v")
        self._counts[stem] += 1
        return f"{stem}.{self._counts[stem]}"

    def do(self, instruction: str) -> None:
        self._lines.append(f"  {instruction}")

    def let(self, type: Type, instruction: str, hint: str | None = None) -> Value:
        value = Value(type, f"%{self.name(hint)}")
        self._lines.append(f"  {value.text} = {instruction}")
        return value

    def start(self, block: str) -> None:
        self.block = block
        self._addresses.clear()
        self._lines.append(f"{block}:")

    def alloca(self, size: int, alignment: int, hint: str | None = None) -> Value:
        value = Value(POINTER, f"%{self.name(hint)}")
        self._allocas.append(f"  {value.text} = alloca [{size} x i8], align {alignment}")
        return value

    def binary(self, opcode: str, a: Value, b: Value | int) -> Value:
        right = b if isinstance(b, Value) else literal(a.type, b)
        return self.let(a.type, f"{opcode} {a}, {right.text}")

    def compare(self, predicate: str, a: Value, b: Value | int) -> Value:
        """`predicate` is like `icmp slt` or `fcmp uno`."""
        right = b if isinstance(b, Value) else literal(a.type, b)
        return self.let(a.type.of("i1"), f"{predicate} {a}, {right.text}")

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        return self.let(a.type, f"select {condition}, {a}, {b}")

    def cast(self, opcode: str, value: Value, element: str) -> Value:
        type = value.type.of(element)
        return value if type == value.type else self.let(type, f"{opcode} {value} to {type}")

    def offset(self, pointer: Value, count: Value | int, element: str = "i8") -> Value:
        if count == 0:
            return pointer
        index = count if isinstance(count, Value) else literal(I64, count)
        instruction = f"getelementptr {element}, {pointer}, {index}"
        if instruction not in self._addresses:
            self._addresses[instruction] = self.let(POINTER, instruction, "at")
        return self._addresses[instruction]

    def call(self, type: Type, callee: str, arguments: Sequence[Value]) -> Value:
        """Calls a function from outside the module."""
        if callee not in self.declarations:
            parameters = ", ".join(str(argument.type) for argument in arguments)
            self.declarations[callee] = f"declare {type} @{callee}({parameters})"
        instruction = f"call {type} @{callee}({', '.join(map(str, arguments))})"
        if type == VOID:
            self.do(instruction)
            return Value(VOID, "")
        return self.let(type, instruction)

    def intrinsic(self, name: str, *arguments: Value) -> Value:
        """Calls an intrinsic that gives the type of its first argument."""
        type = arguments[0].type
        return self.call(type, f"llvm.{name}.{type.suffix}", arguments)

    def splat(self, scalar: Value, lanes: int) -> Value:
        if not scalar.text.startswith("%"):
            return literal(Type(scalar.type.element, lanes), scalar.text)
        return self.shuffle(self.gather([scalar]), None, [0] * lanes)

    def gather(self, scalars: Sequence[Value]) -> Value:
        vector = Value(Type(scalars[0].type.element, len(scalars)), "poison")
        for lane, scalar in enumerate(scalars):
            vector = self.let(vector.type, f"insertelement {vector}, {scalar}, i32 {lane}")
        return vector

    def lane(self, vector: Value, lane: int) -> Value:
        return self.let(Type(vector.type.element), f"extractelement {vector}, i32 {lane}")

    def shuffle(self, a: Value, b: Value | None, picks: Iterable[int | None]) -> Value:
        """Picks lanes from `a` followed by `b`. A lane that picks None is undefined."""
        mask = literals("i32", ["poison" if pick is None else pick for pick in picks])
        second = b or Value(a.type, "poison")
        return self.let(mask.type.of(a.type.element), f"shufflevector {a}, {second}, {mask}")

    def resize(self, vector: Value, lanes: int) -> Value:
        have = vector.type.lanes or 0
        if have == lanes:
            return vector
        return self.shuffle(vector, None, (n if n < have else None for n in range(lanes)))

    def text(self, header: str) -> str:
        return "\n".join([f"{header} {{", "entry:", *self._allocas, *self._lines, "}"])
