"""The C functions of a library as LLVM IR. `NAME_run` checks its arguments and calls `irc_main`."""

from __future__ import annotations

from functools import reduce

from irc.backends.cpu.emitter import heap
from irc.backends.cpu.emitter.llvm import (
    I1,
    I32,
    I64,
    POINTER,
    VOID,
    Function,
    Type,
    Value,
    literal,
)
from irc.backends.cpu.library.interface import Interface, Status, byte_count, size_names
from irc.backends.cpu.library.sections import KERNEL, WEIGHTS, offsets_of
from irc.backends.cpu.program import ALIGNMENT, DESCRIPTOR_HEADER, ENTRY_SYMBOL
from irc.backends.signature import Parameter
from irc.limits import MAX_THREADS
from irc.targets.cpu import Cpu

_NULL = literal(POINTER, "null")
_SPAN = "{ptr, i64, i64, i1}"
"""`%Span` of `support.ll`."""

_SECTIONS = f"""
; Both sections are filled in afterwards. The volatile load of `@weights.at` hides their size.
@weights = private constant i8 1, section "{WEIGHTS}", align {ALIGNMENT}
@weights.at = private constant ptr @weights
@kernel = private constant i8 1, section "{KERNEL}"
@llvm.compiler.used = appending global [2 x ptr] [ptr @weights, ptr @kernel],
    section "llvm.metadata"
"""


def exports_llvm(interface: Interface, cpu: Cpu) -> str:
    declarations = {f"{interface.name}_workspace_bytes": ""}  # It is defined here.
    run = _Run(interface, Function(cpu, declarations)).text()
    parts = [_SECTIONS, run, _workspace_bytes(interface), _message(interface)]
    return "\n".join([*parts, *declarations.values()])


def _workspace_bytes(interface: Interface) -> str:
    return f"""
define i64 @{interface.name}_workspace_bytes(i32 %threads) nounwind {{
  %count = zext i32 %threads to i64
  %others = sub i64 %count, 1
  %valid = icmp ult i64 %others, {MAX_THREADS}
  %arenas = mul i64 %count, {interface.program.worker_bytes}
  %exact = add i64 %arenas, {interface.program.shared_bytes}
  %beyond = add i64 %exact, {ALIGNMENT - 1}
  %rounded = and i64 %beyond, -{ALIGNMENT}
  %bytes = select i1 %valid, i64 %rounded, i64 0
  ret i64 %bytes
}}"""


def _message(interface: Interface) -> str:
    texts = [text for _, text in sorted(interface.messages.items())] + ["unknown status"]
    encoded = [text.encode(errors="backslashreplace") + b"\0" for text in texts]
    strings = "\n".join(
        f'@text.{n} = private constant [{len(data)} x i8] c"{_escaped(data)}"'
        for n, data in enumerate(encoded)
    )
    table = ", ".join(f"ptr @text.{n}" for n in range(len(texts)))
    return f"""
{strings}
@texts = private constant [{len(texts)} x ptr] [{table}]

define ptr @{interface.name}_message(i32 %status) nounwind {{
  %place = sub i32 %status, {min(Status):d}
  %known = call i32 @llvm.umin.i32(i32 %place, i32 {len(texts) - 1})
  %text.at = getelementptr ptr, ptr @texts, i32 %known
  %text = load ptr, ptr %text.at
  ret ptr %text
}}"""


def _escaped(data: bytes) -> str:
    return "".join(f"\\{byte:02X}" for byte in data)


class _Run:
    def __init__(self, interface: Interface, f: Function) -> None:
        self.interface, self.program, self.f = interface, interface.program, f
        self.given = {
            formal.name: Value(Type(formal.llvm), f"%{formal.name}") for formal in interface.formals
        }
        self.spans: list[tuple[Value, ...]] = []
        self.descriptors: dict[Parameter, Value] = {}
        """Of the results that the program allocates."""

    def text(self) -> str:
        f, name, signature = self.f, self.interface.name, self.program.signature
        self._succeed(f.call(I32, f"{name}_check_cpu", []))
        threads = f.cast("zext", self.given["threads"], "i64")
        in_range = f.compare("icmp ult", f.binary("sub", threads, 1), MAX_THREADS)
        self._require(in_range, literal(I32, Status.BAD_THREADS.value))

        passed = [*map(self._argument, signature.arguments), *map(self._result, signature.results)]
        weights = f.let(POINTER, "load volatile ptr, ptr @weights.at", "weights")
        offsets = offsets_of([constant.nbytes for constant in self.program.constants])
        passed += [f.offset(weights, offset) for offset in offsets[:-1]]

        theirs, size = self.given["workspace"], literal(I64, 0)
        needed = f.call(I64, f"{name}_workspace_bytes", [self.given["threads"]])
        self._span(theirs, f.select(f.compare("icmp eq", theirs, _NULL), size, needed), ALIGNMENT)
        self._check_spans()
        ours = self._own_workspace(needed)
        workspace = f.select(f.compare("icmp eq", theirs, _NULL), ours, theirs)

        self._visit_temporaries("irc.clear", workspace, threads)
        status = f.call(I32, ENTRY_SYMBOL, [self._array(passed), workspace, threads])
        self._visit_temporaries("irc.release", workspace, threads)
        f.call(VOID, "free", [ours])
        self._finish(status)
        return f.text(
            f"define i32 @{name}_run({', '.join(map(str, self.given.values()))}) nounwind"
        )

    def _argument(self, argument: Parameter) -> Value:
        """What `irc_main` takes for it."""
        f, value, item = self.f, self.given[argument.name], argument.dtype.itemsize
        if argument.kind == "scalar":
            return self._array([value])
        sizes = [
            self.given[n] if isinstance(n, str) else literal(I64, n) for n in size_names(argument)
        ]
        if argument.is_dynamic:
            self._require(heap.is_allowed(f, sizes, item), literal(I32, Status.BAD_SIZE.value))
        size = reduce(lambda a, b: f.binary("mul", a, b), sizes, literal(I64, item))
        self._span(value, size, item, argument.written)
        return self._array([value, literal(I64, 0), *sizes]) if argument.is_dynamic else value

    def _result(self, result: Parameter) -> Value:
        value, rank = self.given[result.name], len(result.shape)
        if result.is_dynamic:
            self._span(value, literal(I64, 8), 8)
            self._span(self.given[f"{result.name}_shape"], literal(I64, 8 * rank), 8)
        else:
            alignment = result.dtype.itemsize if result.kind == "scalar" else ALIGNMENT
            self._span(value, _bytes_of(result), alignment)
        if result.kind == "scalar" or not self.program.is_dynamic:
            return value
        self.descriptors[result] = self._array([literal(I64, 0)] * (DESCRIPTOR_HEADER + rank))
        return self.descriptors[result]

    def _span(self, start: Value, size: Value, alignment: int, is_written: bool = True) -> None:
        self.spans.append((start, size, literal(I64, alignment), literal(I1, int(is_written))))

    def _check_spans(self) -> None:
        f, count = self.f, len(self.spans)
        spans = f.alloca(32 * count, 8, "spans")
        for number, fields in enumerate(self.spans):
            for field, value in enumerate(fields):
                at = f.let(POINTER, f"getelementptr {_SPAN}, {spans}, i64 {number}, i32 {field}")
                f.do(f"store {value}, {at}")
        self._succeed(f.call(I32, "irc.check_spans", [spans, literal(I64, count)]))

    def _own_workspace(self, size: Value) -> Value:
        """A new block if the caller gave none and one is needed, and else null."""
        f, before = self.f, self.f.block
        is_missing = f.compare("icmp eq", self.given["workspace"], _NULL)
        is_wanted = f.binary("and", is_missing, f.compare("icmp ne", size, 0))
        f.do(f"br {is_wanted}, label %allocate, label %ready")
        f.start("allocate")
        block = f.call(POINTER, "aligned_alloc", [literal(I64, ALIGNMENT), size])
        self._require(f.compare("icmp ne", block, _NULL), literal(I32, Status.NO_MEMORY.value))
        choices = f"[null, %{before}], [{block.text}, %{f.block}]"
        f.do("br label %ready")
        f.start("ready")
        return f.let(POINTER, f"phi ptr {choices}", "own")

    def _visit_temporaries(self, visitor: str, workspace: Value, threads: Value) -> None:
        f, program = self.f, self.program
        f.declarations[visitor] = f"declare void @{visitor}(ptr)"
        stride = literal(I64, program.worker_bytes)
        places = [(at, literal(I64, 1)) for at in program.shared_descriptors]
        places += [(program.shared_bytes + at, threads) for at in program.worker_descriptors]
        for at, count in places:
            first = f.offset(workspace, at)
            f.call(VOID, "irc.visit", [Value(POINTER, f"@{visitor}"), first, count, stride])

    def _finish(self, status: Value) -> None:
        """Hands over the program's blocks. A result of fixed shape goes in the caller's memory."""
        f, held = self.f, self.descriptors
        blocks = {result: f.let(POINTER, f"load ptr, {held[result]}") for result in held}
        f.do(f"br {f.compare('icmp eq', status, 0)}, label %succeeded, label %failed")
        f.start("succeeded")
        for result, block in blocks.items():
            if result.is_dynamic:
                f.do(f"store {block}, {self.given[result.name]}")
                shape, size = (
                    self.given[f"{result.name}_shape"],
                    literal(I64, 8 * len(result.shape)),
                )
                f.call(POINTER, "memcpy", [shape, heap.size_at(f, held[result], 0), size])
            else:
                f.call(POINTER, "memcpy", [self.given[result.name], block, _bytes_of(result)])
                f.call(VOID, "free", [block])
        f.do("ret i32 0")
        f.start("failed")
        for block in blocks.values():
            f.call(VOID, "free", [block])
        f.do(f"ret {status}")

    def _array(self, values: list[Value]) -> Value:
        """The address of `values`, with eight bytes for each."""
        array = self.f.alloca(8 * len(values), 8)
        for number, value in enumerate(values):
            self.f.do(f"store {value}, {self.f.offset(array, number, 'i64')}")
        return array

    def _succeed(self, status: Value) -> None:
        self._require(self.f.compare("icmp eq", status, 0), status)

    def _require(self, condition: Value, status: Value) -> None:
        passed, refused = self.f.name("passed"), self.f.name("refused")
        self.f.do(f"br {condition}, label %{passed}, label %{refused}")
        self.f.start(refused)
        self.f.do(f"ret {status}")
        self.f.start(passed)


def _bytes_of(parameter: Parameter) -> Value:
    return literal(I64, byte_count(parameter))
